; The functions on integers that an export may need. Each uses only earlier ones.

; Beyond every integer that a predicate can compute.
(define-fun infinity () Int 170141183460469231731687303715884105727)

(define-fun lesser ((x Int) (y Int)) Int (ite (< x y) x y))

(define-fun greater ((x Int) (y Int)) Int (ite (< x y) y x))

; Rounds toward zero, as C does.
(define-fun quotient ((x Int) (y Int)) Int (ite (< x 0) (- (div (- x) y)) (div x y)))

(define-fun remainder ((x Int) (y Int)) Int (- x (* y (quotient x y))))
