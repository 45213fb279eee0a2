# The sampler, the library and the model in one thread. The world steps the pumps itself, and runs
# whenever a client waits.
add_library(faults_world OBJECT simulated_time.c watcher.c world.c
	${PROJECT_SOURCE_DIR}/sampler/switches.c)
target_link_libraries(faults_world PUBLIC gpuring_sampling gpuring_config gpuring_sim_board
	gpuring-sim PkgConfig::CMOCKA)
target_link_options(faults_world PUBLIC LINKER:--wrap=pump_start,--wrap=poll)

add_unit_test(attachment faults_world)
add_unit_test(busy faults_world)
add_unit_test(rows faults_world)

if(NOT GPURING_MINIMAL)
	add_unit_test(seeded faults_world gpuring_outputs PkgConfig::JSON_C)
	target_sources(seeded_test PRIVATE audit.c recording.c replay.c)
	foreach(part page series tally)
		target_sources(seeded_test PRIVATE ${PROJECT_SOURCE_DIR}/exporter/prometheus/${part}.c)
	endforeach()
endif()
