weft_unit_test(layouts layouts.c)
set_property(TEST unit.layouts APPEND PROPERTY LABELS threads)
weft_unit_test(random_layouts random_layouts.c type_map.c reference.c)
weft_unit_test(kernels kernels.c reference.c)
