param("flow").value(time / 2);
param("pulse").color("#21e6ff");

blank();
background("#0b0818");
brush("tube").color("#ff2d95").width(46).period(700).fade(12);
all().silhouette("tube").crease("tube").border("tube");
