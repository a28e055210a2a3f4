burro_test(platform burro_platform PkgConfig::hwloc)
