param("gloss").value(0.135 + 0.01 * sine(0.3));
param("rim").value(0.42).color("#8fe3d8c0");

all().hatch(false).color("#2f8f9d").shade("#10204890").bands(3);
