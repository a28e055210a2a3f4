add_test(NAME scripts COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/scripts_test.sh ${PROJECT_SOURCE_DIR})
