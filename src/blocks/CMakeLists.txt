burro_layer(blocks PUBLIC burro_formats burro_graph)
# It has the same parts as time_mix6.cpp.
set_source_files_properties(time_mix7.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
