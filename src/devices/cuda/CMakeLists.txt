ingot_component(ingot_cuda_device
  SOURCES
    batch.cpp channel.cpp context.cpp cublas.cpp device.cpp driver.cpp generator.cpp host_pages.cpp memory.cpp
    mirror.cpp mover.cpp plan.cpp queue.cpp replay.cpp sequence.cpp
  USES ingot_portable ingot_cuda_compiler ${CMAKE_DL_LIBS})
ingot_embed_text(ingot_cuda_device merge.ptx)
