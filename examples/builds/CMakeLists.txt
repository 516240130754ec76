cmake_minimum_required(VERSION 3.20)
project(stack C)

add_library(stack src/stack.c)
target_compile_definitions(stack PUBLIC STACK_LIMIT=4)

enable_testing()
find_program(HEAPWRIGHT heapwright REQUIRED)

# Tests a shape file with a target's include paths and macros. Further arguments go to heapwright.
function(add_shape_test target shape)
  cmake_path(GET shape STEM name)
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(macros "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(flags "$<$<BOOL:${includes}>:'-I$<JOIN:${includes},' '-I>'>")
  string(APPEND flags " $<$<BOOL:${macros}>:'-D$<JOIN:${macros},' '-D>'>")
  add_test(NAME shape.${name}
    COMMAND "${HEAPWRIGHT}" test "${CMAKE_CURRENT_SOURCE_DIR}/${shape}"
      --cc "${CMAKE_C_COMPILER}" --cflags "${flags}"
      --jobs 1 --out "heapwright-out/${name}" ${ARGN})
endfunction()

add_shape_test(stack shapes/stack.shape --max-size 4)
