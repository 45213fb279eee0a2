set(CMAKE_SYSTEM_PROCESSOR armv7l)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE armhf)
set(triplet arm-linux-gnueabihf)
# Clang has no -fno-plt for this architecture, and would say so for each file.
add_compile_options(-Wno-unused-command-line-argument)
include(${CMAKE_CURRENT_LIST_DIR}/debian-cross.cmake)
