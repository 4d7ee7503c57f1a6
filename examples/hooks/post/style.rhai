param("slip").value(7 + 3 * sine(0.5));
param("cool").color("#1f6fd0");
param("warm").color("#ff6b9e");

background("white");
all().color("#ff9c9c").shade("#3a3a6a90");
