# An overlay port, which builds the checkout that holds it.
get_filename_component(SOURCE_PATH "${CURRENT_PORT_DIR}/../../.." ABSOLUTE)

vcpkg_check_features(OUT_FEATURE_OPTIONS features FEATURES openmp LANEWISE_OPENMP)
vcpkg_cmake_configure(
  SOURCE_PATH "${SOURCE_PATH}"
  OPTIONS ${features} -DLANEWISE_POOL=ON
          -DBUILD_TESTING=OFF -DLANEWISE_BENCH=OFF -DLANEWISE_FETCH=OFF)
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH lib/cmake/lanewise)
vcpkg_fixup_pkgconfig()
vcpkg_copy_pdbs()

file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/debug/include")
# vcpkg requires this file.
file(WRITE "${CURRENT_PACKAGES_DIR}/share/${PORT}/copyright" "The sources state no licence.\n")
