file(GLOB models CONFIGURE_DEPENDS *.pml)
foreach(model ${models})
  get_filename_component(name ${model} NAME_WE)
  weft_test(spin.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${model}
    LABELS rig spin SECONDS 300)
endforeach()
