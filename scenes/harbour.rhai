// A harbour town that is made only from code. The bay is centred on the origin, and opens towards +Z.
// Lengths are in metres. To draw it in another style, name a style's script after this one.

/// A number from 0 to 1 that is the same on every run.
fn chance(seed) { (sin(seed * 12.9898) * 43758.5453).abs() % 1 }

/// A gabled roof whose eaves are at height 0 and whose ridge runs along X.
fn roof(width, rise, depth) {
    let w = width / 2;
    let d = depth / 2;
    let corners = [[-w, 0, d], [w, 0, d], [w, 0, -d], [-w, 0, -d], [-w, rise, 0], [w, rise, 0]];
    mesh(corners, [[0, 1, 5, 4], [2, 3, 4, 5], [1, 2, 5], [3, 0, 4], [3, 2, 1, 0]])
}

/// Moves a shape that faces +Z to its place around the bay, where it faces the water.
fn ashore(shape, degrees, radius, height) { shape.at(0, height, -radius).rotate(-degrees) }

// The land and the sea.
let inland = hypot(x, min(z, 0) * 1.05) - 1.2 * max(z, 0);
let slope = 21 * smoothstep(21, 66, inland) * (1 - 0.55 * smoothstep(-10, 50, x));
let land = 2.6 * smoothstep(19, 22, inland) - 1.7 + slope + 5 * smoothstep(44, 60, inland) * fbm(x / 22, z / 22, 3, 3);
add("hill", heights(land, 240, 170).resolution(72)).color("#b5c283");
add("sea", mesh([[-400, 0, 120], [400, 0, 120], [400, 0, -90], [-400, 0, -90]], [[0, 1, 2, 3]]))
    .color("#a9cbd6").hatch(false);
let quay = cylinder(26, 2.4).cut(cylinder(16, 4)).intersect(box(70, 4, 34).at(0, 0, -15));
add("quay", quay.resolution(56)).color("#ddd0b4");

// Four terraces of houses.
let walls = [[], [], [], [], []];
let roofs = [];
let windows = [];
let woodwork = [];
for terrace in 0..4 {
    let radius = 22.5 + 6.5 * terrace;
    let degrees = -84.0 + 9 * terrace;
    let last = 84 - 19 * terrace;
    while degrees < last {
        let seed = degrees + 200 * terrace;
        let bays = 2 + floor(2 * chance(seed));
        let floors = 2 + floor(1.9 * chance(seed + 1));
        let width = 1.35 * bays + 0.5;
        let height = 2 * floors + 0.5;
        let half_angle = (width / 2 + 0.05) / (radius - 2.2) * 180 / PI();
        degrees += half_angle;
        let ground = 1.2 + terrace * (3.5 - degrees / 110);
        let r = radius + 0.8 * chance(seed + 2);
        let place = |shape| ashore(shape, degrees, r, ground);

        walls[floor(5 * chance(seed + 3))].push(place.call(box(width, height + 6, 4.4).at(0, height / 2 - 3, 0)));
        let shows_gable = chance(seed + 4) < 0.4;
        let top = if shows_gable { roof(4.9, 1.5, width + 0.4).rotate(90) } else { roof(width + 0.3, 1.5, 5.1) };
        roofs.push(place.call(top.at(0, height, 0)));
        roofs.push(place.call(box(0.45, 1.7, 0.45).at(width * (0.6 * chance(seed + 5) - 0.3), height + 1.2, -0.6)));
        for storey in 0..floors {
            windows.push(place.call(box(width + 0.1, 0.95, 0.6).at(0, 2 * storey + 1.3, 0.9).mirror("z")));
            for bay in 0..bays {
                let across = 1.35 * (bay - (bays - 1) / 2);
                if storey == 0 && bay == floor(bays * chance(seed + 6)) {
                    woodwork.push(place.call(box(0.8, 1.6, 0.12).at(across, 0.8, 2.2)));
                } else {
                    windows.push(place.call(box(0.6, 0.95, 0.1).at(across, 2 * storey + 1.3, 2.2)));
                }
            }
        }
        if terrace == 0 && chance(seed + 7) < 0.45 {
            woodwork.push(place.call(box(width - 0.4, 0.08, 1.5).rotate(20, 0, 0).at(0, 2.05, 2.85)));
        }
        degrees += half_angle + if chance(seed + 8) < 0.2 { 2.5 } else { 0 };
    }
}
for (color, i) in ["#f3d9a4", "#eab09a", "#fbf4e4", "#e9c46a", "#c4d6cf"] {
    add(`houses ${i}`, together(walls[i])).color(color);
}

// The church, above the houses.
let tower = box(3.4, 16, 3.4).at(-6, 4, 0);
add("church", ashore(together([box(10, 9, 6).at(0.7, 0.5, -1), tower]), -22, 49, 15.5)).color("#fbf4e4");
roofs.push(ashore(roof(10.4, 2.4, 6.8).at(0.9, 5, -1), -22, 49, 15.5));
roofs.push(ashore(lathe([[0, 0], [2.8, 0], [0, 5.5]]).at(-6, 12, 0), -22, 49, 15.5));
windows.push(ashore(together([box(1.1, 2.2, 3.5).at(-6, 9.8, 0), box(0.8, 2.4, 0.1).repeat(4, 1, 1, 2.1).at(0.9, 2.8, 2)]), -22, 49, 15.5));
add("roofs", together(roofs)).color("#c9664a");
add("windows", together(windows)).color("#3e4f60").hatch(false);
add("woodwork", together(woodwork)).color("#5f8f8b");

// The mole and its lighthouse.
add("mole", box(15, 2.2, 3.2).at(-6.5, 0, 0).union(cylinder(3, 2.8)).rotate(180).rotate(38).at(13.5, 0, 9.5).resolution(44)).color("#ddd0b4");
let shaft = lathe([[1.7, 0], [1.15, 7.5], [1.8, 7.9], [1.8, 8.1], [0, 8.1]]);
add("lighthouse", shaft.at(13.5, 1.4, 9.5)).color("#fbf4e4");
let bands = [lathe([[1.6, 1.8], [1.49, 3.3]]), lathe([[1.38, 4.8], [1.27, 6.3]]), lathe([[0, 9.7], [1.25, 9.7], [0, 10.9]])];
add("bands", together(bands).at(13.5, 1.4, 9.5)).color("#d0503c");
add("lantern", cylinder(0.85, 1.6).at(13.5, 10.3, 9.5)).color("#ffe08a").unlit(1);
let around = 2 * PI() * u;
let rail = curve(1.7 * cos(around), 10.3, 1.7 * sin(around)).at(13.5, 0, 9.5);
add("rail", rail);
add("baluster", polyline([[0, 0, 0], [0, -0.8, 0]])).places(along(rail, 14));
let edge = curve(16.6 * cos(PI() * u), 1.2, -16.6 * sin(PI() * u));
add("bollard", lathe([[0.16, 0], [0.13, 0.45], [0.24, 0.5], [0, 0.65]]).resolution(12)).places(along(edge, 17)).color("#4a4a52");

// Boats, which rock on the swell. Each is x, z, heading, size, colour, and whether its sails are set.
let along_keel = 2 * u - 1;
let beam = 0.95 * pow(1 - pow(abs(along_keel), 2.6), 0.7);
let sheer = 0.55 + 0.4 * along_keel * along_keel;
let hull = surface(2.8 * along_keel, sheer * (1 - 1.5 * pow(sin(PI() * v), 0.6) * pow(beam, 0.3)), beam * cos(PI() * v));
let deck = surface(2.7 * along_keel, 0.3, 0.85 * beam * (2 * v - 1));
let mainsail = surface(0.3 - 2.9 * u * (1 - v), 1.5 + 5.3 * v, 0.5 * sin(PI() * u) * (1 - v));
let jib = surface(0.55 + 2.3 * u * (1 - v), 1.2 + 5 * v, 0.4 * sin(PI() * u) * (1 - v));
let fleet = [
    [-7, 14, 15, 1.25, "#c8452f", true], [4, 1, 160, 1.1, "#2f5d7c", true], [-9, -5, 60, 0.9, "#e9b44c", false],
    [-3, -11, 100, 0.85, "#fbf4e4", false], [3, -12, 70, 0.8, "#5f8f8b", false], [10, -7, 120, 0.9, "#c8452f", false],
];
for (boat, i) in fleet {
    let name = `boat ${i}`;
    group(name).position(boat[0], 0.08 * sin(time + i), boat[1]).rotation(3 * sin(0.8 * time + 2 * i), boat[2], 0).scale(boat[3]);
    add(`${name} hull`, hull.resolution(28)).parent(name).color(boat[4]);
    let spars = [cylinder(0.06, 6.8).at(0.4, 3.7, 0), capsule([0.4, 1.4, 0], [-2.6, 1.4, 0], if boat[5] { 0.05 } else { 0.13 })];
    add(`${name} spars`, together(spars + [deck.resolution(12)]).resolution(12)).parent(name).color("#c9a06c");
    add(`${name} stays`, polyline([[2.8, 0.95, 0], [0.4, 7, 0], [-2.8, 0.95, 0]])).parent(name);
    if boat[5] {
        add(`${name} sails`, together([mainsail, jib]).resolution(16)).parent(name).color("#fffdf6");
    }
}

// Ripples, trees, clouds and gulls.
let ripple = curve(2.2 * u, 0.03, 0.16 * sin(4 * PI() * u)).resolution(24);
let ripples = [];
for i in 0..90 { ripples.push(ripple.scale(0.6 + 0.7 * chance(i)).at(60 * chance(i + 0.3) - 32, 0, 36 * chance(i + 0.6) - 8)); }
add("ripples", together(ripples)).position(0.4 * sin(time / 2), 0, 0).polyline("fine");
let cypress = lathe([[0, 0], [0.7, 0.4], [1, 1.6], [0.85, 3.2], [0.45, 5], [0, 6.4]]).resolution(16);
let grove = surface(100 * u - 52, 0, -50 - 12 * v).displace(0, land - 0.4, 0).resolution(24);
add("cypress", cypress).places(scatter(grove, 34, 0)).scale(0.7 + 0.5 * random(index)).color("#5c8463");
let cloud = melt([ball(4), ball(3).at(5, -1, 0), ball(2.6).at(-4.6, -1.3, 0), ball(1.8).at(8.6, -1.9, 0)], 0.5);
add("cloud", cloud.scale(1.3, 0.8, 0.7).resolution(28)).row(3, 58)
    .position(-4, 48 + 6 * sin(2.2 * index + 4), -110).silhouette("fine").color("white").hatch(false).unlit(0.6);
add("gull", spline([[-0.7, 0.05, 0], [-0.35, 0.28, 0], [0, 0, 0]]).mirror("x")).places(flock(9, 11, time / 2).at(12, 20, -8)).polyline("fine");

brush("fine").like("ink").width(2.2).lod("constant");
object(["sea", "quay", "mole", "hill", "houses *", "* hull"]).intersection("fine");
background("#f3efe2");
light("key").fixed(true).orbit(-42, 38).shadows(true);
camera().position(5 + 4 * sin(time / 9), 9, 56).target(0, 10.5, -10).fov(33);
