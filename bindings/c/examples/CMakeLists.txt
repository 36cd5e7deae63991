cmake_minimum_required(VERSION 3.13)
project(heat C)

find_package(MPI REQUIRED)
find_package(flopsheet 0.1 REQUIRED)

add_executable(heat heat.c)
target_link_libraries(heat PRIVATE MPI::MPI_C flopsheet::flopsheet)

add_executable(heat_static heat.c)
target_link_libraries(heat_static PRIVATE MPI::MPI_C flopsheet::static)
