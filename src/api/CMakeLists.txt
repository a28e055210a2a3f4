burro_layer(api PUBLIC burro_cpu burro_engine burro_hub burro_models burro_onnx burro_platform
            burro_template burro_toolchain burro_gpu PRIVATE burro_cluster burro_cuda burro_vulkan)
