# From the bottom up: a folder may use only those in the groups above its own.
add_subdirectory(base)

add_subdirectory(platform)
add_subdirectory(tensor)

add_subdirectory(formats)
add_subdirectory(graph)

add_subdirectory(backends/cpu)
add_subdirectory(backends/gpu)
add_subdirectory(blocks)
add_subdirectory(hub)
add_subdirectory(text/template)
add_subdirectory(text/tokenizer)
add_subdirectory(text/grammar)
add_subdirectory(text/reply)

add_subdirectory(backends/cuda)
add_subdirectory(backends/vulkan)
add_subdirectory(models)
add_subdirectory(onnx)

add_subdirectory(engine)

add_subdirectory(cluster)
add_subdirectory(toolchain)

add_subdirectory(api)

add_subdirectory(library)
add_subdirectory(server)

add_subdirectory(cli)
