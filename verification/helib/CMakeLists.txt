cmake_minimum_required(VERSION 3.16)
project(ciphermargin_helib_driver LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(helib QUIET HINTS $ENV{HELIB_DIR} $ENV{HELIB_ROOT})
if(NOT helib_FOUND OR helib_VERSION VERSION_LESS 2.2)
  message(FATAL_ERROR "HElib 2.2 or later was not found")
endif()

add_executable(helib-driver main.cpp)
target_compile_features(helib-driver PRIVATE cxx_std_17)
target_link_libraries(helib-driver PRIVATE helib)
