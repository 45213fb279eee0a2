add_unit_test(fdinfo gpuring_drivers)
add_unit_test(ledger gpuring_drivers)
add_unit_test(residency gpuring_drivers)
add_unit_test(usage_source gpuring_drivers)

add_executable(scanner scanner.c)
target_link_libraries(scanner PRIVATE gpuring_drivers)
target_link_options(scanner PRIVATE LINKER:--wrap=fdinfo_read,--wrap=inotify_add_watch)

add_executable(locked_out locked_out.c)
target_link_libraries(locked_out PRIVATE gpuring_drivers)
