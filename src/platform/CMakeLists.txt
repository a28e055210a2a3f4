# The emulated tests replace one of its objects.
burro_layer(platform APART PUBLIC burro_base Threads::Threads PRIVATE PkgConfig::hwloc ${CMAKE_DL_LIBS})
