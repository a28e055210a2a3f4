burro_layer(platform PUBLIC burro_base Threads::Threads PRIVATE PkgConfig::hwloc ${CMAKE_DL_LIBS})
