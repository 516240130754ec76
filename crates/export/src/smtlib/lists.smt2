; The functions on a list sort `@` of elements `%`. For a list of lists, `%.` leads to the elements' own.

(define-fun-rec @.append ((xs @) (ys @)) @
  (ite (= xs @.nil) ys (@.cons (@.head xs) (@.append (@.tail xs) ys))))

(define-fun-rec @.length ((xs @)) Int
  (ite (= xs @.nil) 0 (+ 1 (@.length (@.tail xs)))))

(define-fun-rec @.mem ((x %) (xs @)) Bool
  (and (distinct xs @.nil) (or (= x (@.head xs)) (@.mem x (@.tail xs)))))

(define-fun-rec @.index_of ((x %) (xs @)) Int
  (ite (or (= xs @.nil) (= x (@.head xs))) 0 (+ 1 (@.index_of x (@.tail xs)))))

(define-fun-rec @.take ((n Int) (xs @)) @
  (ite (or (<= n 0) (= xs @.nil)) @.nil (@.cons (@.head xs) (@.take (- n 1) (@.tail xs)))))

(define-fun-rec @.drop ((n Int) (xs @)) @
  (ite (or (<= n 0) (= xs @.nil)) xs (@.drop (- n 1) (@.tail xs))))

(define-fun @.nth ((n Int) (xs @)) % (@.head (@.drop n xs)))

(define-fun-rec @.reverse ((xs @)) @
  (ite (= xs @.nil) xs (@.append (@.reverse (@.tail xs)) (@.cons (@.head xs) @.nil))))

(define-fun-rec @.joined ((xs @)) %
  (ite (= xs @.nil) %.nil (%.append (@.head xs) (@.joined (@.tail xs)))))

(define-fun-rec @.sum_of ((xs @)) Int
  (ite (= xs @.nil) 0 (+ (@.head xs) (@.sum_of (@.tail xs)))))

(define-fun-rec @.inserted ((x Int) (ys @)) @
  (ite (or (= ys @.nil) (<= x (@.head ys)))
    (@.cons x ys)
    (@.cons (@.head ys) (@.inserted x (@.tail ys)))))

(define-fun-rec @.ascending ((xs @)) @
  (ite (= xs @.nil) xs (@.inserted (@.head xs) (@.ascending (@.tail xs)))))

(define-fun @.least_of ((xs @)) Int (@.head (@.ascending xs)))

(define-fun @.greatest_of ((xs @)) Int (@.head (@.reverse (@.ascending xs))))

; A set is a list without repeats.
(define-fun @.set_add ((x %) (xs @)) @
  (ite (@.mem x xs) xs (@.cons x xs)))

(define-fun-rec @.set_union ((xs @) (ys @)) @
  (ite (= xs @.nil) ys (@.set_add (@.head xs) (@.set_union (@.tail xs) ys))))

(define-fun @.set_of ((xs @)) @ (@.set_union xs @.nil))

(define-fun-rec @.set_minus ((xs @) (ys @)) @
  (ite (= xs @.nil) xs
    (ite (@.mem (@.head xs) ys)
      (@.set_minus (@.tail xs) ys)
      (@.cons (@.head xs) (@.set_minus (@.tail xs) ys)))))

(define-fun @.set_equal ((xs @) (ys @)) Bool
  (and (= (@.set_minus xs ys) @.nil) (= (@.set_minus ys xs) @.nil)))
