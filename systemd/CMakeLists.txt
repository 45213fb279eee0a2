# systemd looks in lib/, whatever the library folder of the architecture is.
set(unit_folder lib/systemd/system)

file(READ sandbox.conf SANDBOX)
string(STRIP "${SANDBOX}" SANDBOX)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sandbox.conf)

function(add_service name template)
	configure_file(${template} ${name}.service @ONLY)
	install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.service DESTINATION ${unit_folder})
endfunction()

add_service(gpuring-sampler gpuring-sampler.service.in)

set(DESCRIPTION "GPU counters for Perfetto's traced")
set(FLAGS "--format traced")
set(FILES "# For the events socket. /tmp stays shared, because traced may listen there.
RuntimeDirectory=gpuring-exporter
UMask=0077")
add_service(gpuring-exporter exporter.service.in)

set(DESCRIPTION "GPU metrics for Prometheus")
set(FLAGS "--format prometheus --output /run/gpuring-prometheus/gpuring.prom")
set(FILES "RuntimeDirectory=gpuring-prometheus
PrivateTmp=yes")
add_service(gpuring-prometheus exporter.service.in)

install(FILES gpuring-sampler.socket DESTINATION ${unit_folder})
install(FILES sysusers.conf DESTINATION lib/sysusers.d RENAME gpuring.conf)
