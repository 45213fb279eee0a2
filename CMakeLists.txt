cmake_minimum_required(VERSION 4.4)
project(gpuring VERSION 0.2.0 LANGUAGES C
	DESCRIPTION "GPU performance counters for Mali and Adreno boards")

# Clang serves the sanitizers and the cross builds.
set(oldest_GNU 16)
set(oldest_Clang 22)
if(CMAKE_C_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_C_COMPILER_ID}}")
	message(FATAL_ERROR "gpuring needs GCC ${oldest_GNU} or Clang ${oldest_Clang}, and "
		"${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_VERSION}. Set CC and run cmake --fresh.")
endif()

include(GNUInstallDirs)
include(CTest)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

option(GPURING_MINIMAL "The Android feature set: no json-c, liburing or ncurses" OFF)
option(GPURING_SANITIZE "Build under ASan and UBSan, with the fuzzers; needs clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The build tree has the shape of an installation, so programs find their parts the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
# These let the programs and the pkg-config files find their installation wherever it is put.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
	OUTPUT_VARIABLE BIN_TO_LIB)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
	OUTPUT_VARIABLE PKGCONFIG_TO_PREFIX)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 GPURING_VERSION="${PROJECT_VERSION}"
	$<$<BOOL:${GPURING_MINIMAL}>:GPURING_MINIMAL>)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
	-Wundef -Wvla -Wimplicit-fallthrough -ffunction-sections -fdata-sections)
# Structs go whole into sockets and rings, and GCC may leave the stack in their padding and in the
# rest of a union.
add_compile_options($<$<C_COMPILER_ID:GNU>:-fzero-init-padding-bits=all>)
add_link_options(LINKER:--gc-sections LINKER:--as-needed LINKER:-z,relro,-z,now)
if(GPURING_SANITIZE)
	set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O1 -gline-tables-only")
	add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
	add_link_options(-fsanitize=address,undefined)
endif()

foreach(folder base catalog ring drivers config sampler exporter trace cli sim examples systemd docs
	packaging)
	add_subdirectory(${folder})
endforeach()
# The daemons stay in memory and run between sleeps, with cold caches, so size counts for more
# than speed. Their inner loops ask for -O2 again. Debuggers unwind them by the debug information.
foreach(target gpuring_config gpuring_drivers gpuring_sampling gpuring-sampler gpuring_outputs
	gpuring-exporter)
	target_compile_options(${target} PRIVATE
		$<$<NOT:$<CONFIG:Debug>>:-Os -fno-plt -fno-asynchronous-unwind-tables>)
endforeach()
if(BUILD_TESTING)
	add_subdirectory(tests)
endif()
