cmake_minimum_required(VERSION 3.22)
project(largest_number LANGUAGES CXX)

find_package(coppice 0.1 REQUIRED)
add_executable(largest_number main.cc)
target_link_libraries(largest_number PRIVATE coppice::client)
