//! Random classes, with layout attributes in every position and spelling.

const INTEGERS: [(&str, u32); 6] = [
    ("char", 8),
    ("unsigned char", 8),
    ("short", 16),
    ("int", 32),
    ("uint32_t", 32),
    ("long long", 64),
];
const OTHER_TYPES: [&str; 10] = [
    "float", "double", "void*", "float3", "float4", "short2", "Half", "Private", "Word", "Lowered",
];

/// What the classes of every case may use.
pub const COMMON: &str = "#include <stdint.h>\n\
    #ifdef __CUDACC_RTC__\n#define OFFSET(T, m) (size_t)__INTADDR__(&((T*)0)->m)\n\
    #else\n#define OFFSET __builtin_offsetof\n#endif\n\
    struct Half { unsigned short bits; Half() = default; __device__ Half(float) {} };\n\
    class Private { int hidden; };\n\
    typedef unsigned Word;\n\
    typedef int Lowered __attribute__((aligned(2)));\n\
    constexpr int eight = 8;\n\
    __global__ void k() {}\n";

pub struct Generator {
    random: fastrand::Rng,
    /// The number of the case, which is in the name of each of its variables.
    case: usize,
    last_id: usize,
    /// The case's classes and enums so far.
    types: Vec<String>,
    /// Those of them that can be bases.
    bases: Vec<String>,
}

/// The text between a class's braces.
#[derive(Default)]
struct Body {
    text: String,
    /// The members that have an offset.
    names: Vec<String>,
    /// How many named members are integers or bit-fields.
    integer_count: usize,
    has_only_integers: bool,
}

impl Generator {
    /// A namespace with a few types, and device variables `case{case}_…` that hold their layouts.
    pub fn case(case: usize) -> String {
        let mut generator = Self {
            random: fastrand::Rng::with_seed(case as u64),
            case,
            last_id: 0,
            types: Vec::new(),
            bases: Vec::new(),
        };
        let mut text = format!("#line 1 \"case{case}_\"\nnamespace n{case} {{\n");
        if generator.one_in(4) {
            text += &generator.enumeration();
        }
        let packing = generator.pick(&["", "", "", "", "", "1", "2", "4"]);
        text += &format!("#pragma pack({packing})\n");
        for _ in 0..generator.random.usize(1..=3) {
            text += &generator.class();
        }
        text + "#pragma pack()\n}\n"
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn name(&mut self, start: &str) -> String {
        self.last_id += 1;
        format!("{start}{}", self.last_id)
    }

    /// Nothing, or with a chance of one in `rarity` an attribute. The standard's spellings come first.
    fn attributes(&mut self, rarity: u32) -> String {
        let standard = self.standard_attribute(rarity * 3);
        standard + &self.gnu_attribute(rarity)
    }

    fn alignment(&mut self) -> &'static str {
        self.pick(&["1", "2", "4", "8", "16", "32", "eight", "sizeof(int)"])
    }

    fn standard_attribute(&mut self, rarity: u32) -> String {
        if !self.one_in(rarity) {
            return String::new();
        }
        let alignment = self.alignment();
        match self.random.u32(..6) {
            0 => " [[gnu::packed]] ".to_owned(),
            1 => format!(" [[using gnu: packed, aligned({alignment})]] "),
            2 | 3 => format!(" [[gnu::aligned({alignment})]] "),
            4 => " alignas(double) ".to_owned(),
            _ => format!(" alignas({alignment}) "),
        }
    }

    fn gnu_attribute(&mut self, rarity: u32) -> String {
        if !self.one_in(rarity) {
            return String::new();
        }
        let alignment = self.alignment();
        match self.random.u32(..10) {
            0..=2 => " __attribute__((packed)) ".to_owned(),
            3 => format!(" __attribute__((__packed__, __aligned__({alignment}))) "),
            4 => " __attribute__((aligned)) ".to_owned(),
            5 | 6 => format!(" __attribute__((aligned({alignment}))) "),
            _ => format!(" __align__({alignment}) "),
        }
    }

    fn probe(&mut self, declared_type: &str, value: &str) -> String {
        let name = self.name(&format!("case{}_", self.case));
        format!("extern \"C\" {{ __device__ {declared_type} {name} = {value}; }}\n")
    }

    fn enumeration(&mut self) -> String {
        let name = self.name("E");
        let last = self.pick(&["1", "-1", "200", "70000", "1ll << 40"]);
        let packed = self.pick(&["", "__attribute__((packed))", "[[gnu::packed]]"]);
        let after = self.gnu_attribute(2);
        let text = format!("enum {packed} {name} {{ {name}a, {name}b = {last} }} {after};\n");
        let is_signed = self.probe("int", &format!("(__underlying_type({name}))-1 < 0"));
        self.types.push(name);
        text + &is_signed
    }

    fn class(&mut self) -> String {
        let name = self.name("C");
        let keyword = self.pick(&["struct", "struct", "struct", "struct", "union"]);
        let mut bases = String::new();
        if keyword == "struct" && !self.bases.is_empty() && self.one_in(4) {
            bases = format!(": {}", self.pick(&self.bases.clone()));
        }
        let before = self.attributes(3);
        let after = self.gnu_attribute(3);
        let argument = self.member_type();
        let is_template = self.one_in(5);
        if is_template {
            self.types.push("T".to_owned());
        }
        let body = self.body(0);
        self.types.retain(|each| each != "T");
        let members = &body.text;
        let mut is_aggregate = bases.is_empty();
        let mut text = if is_template {
            format!(
                "template <class T> {keyword} {before} {name}t {bases} {{ {members} }} {after};\n\
                 typedef {name}t<{argument}> {name};\n"
            )
        } else if self.one_in(4) {
            let last = self.attributes(8);
            format!("typedef {keyword} {before} {bases} {{ {members} }} {after} {name} {last};\n")
        } else {
            let mut special = "";
            if self.one_in(4) {
                special = self.pick(&["NAME() {}", "NAME() = default;", "virtual void f();"]);
                is_aggregate = false;
            }
            let special = special.replace("NAME", &name);
            format!("{keyword} {before} {name} {bases} {{ {special} {members} }} {after};\n")
        };
        if self.one_in(3) {
            let packing = self.pick(&[1, 2, 4, 8, 16]);
            text = format!("#pragma pack(push, {packing})\n{text}#pragma pack(pop)\n");
        }

        text += &self.probe("int", &format!("sizeof({name})"));
        text += &self.probe("int", &format!("alignof({name})"));
        for member in &body.names {
            text += &self.probe("int", &format!("OFFSET({name}, {member})"));
        }
        // The bytes of a variable show where its bit-fields are.
        if is_aggregate && body.has_only_integers && keyword == "struct" {
            text += &self.probe(&name, &format!("{{{}}}", "1, ".repeat(body.integer_count)));
        }
        if keyword == "struct" {
            self.bases.push(name.clone());
        }
        self.types.push(name);
        text
    }

    fn member_type(&mut self) -> String {
        if !self.types.is_empty() && self.one_in(2) {
            return self.pick(&self.types.clone());
        }
        self.pick(&OTHER_TYPES).to_owned()
    }

    fn body(&mut self, depth: u32) -> Body {
        let mut body = Body {
            has_only_integers: true,
            ..Body::default()
        };
        for _ in 0..self.random.usize(1..=4) {
            match self.random.u32(..12) {
                0..=2 => self.add_bit_fields(&mut body),
                3..=6 => {
                    let (integer, _) = self.pick(&INTEGERS);
                    self.add_members(integer, &mut body);
                }
                7 if depth < 2 => self.add_nested_class(depth, &mut body),
                _ => {
                    let member_type = self.member_type();
                    self.add_members(&member_type, &mut body);
                    body.has_only_integers = false;
                }
            }
        }
        body
    }

    fn add_members(&mut self, member_type: &str, body: &mut Body) {
        let before = self.attributes(16);
        let between = self.gnu_attribute(30);
        let mut declarators = Vec::new();
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            let name = self.name("m");
            let on_name = self.standard_attribute(40);
            let bound = self.pick(&["", "", "", "[3]"]);
            let after = self.gnu_attribute(12);
            declarators.push(format!("{name} {on_name} {bound} {after}"));
            body.names.push(name);
            body.integer_count += 1;
            body.has_only_integers &= bound.is_empty();
        }
        let declarators = declarators.join(", ");
        let member_type = member_type.replace("void*", "decltype((void*)0)");
        body.text += &format!("{before} {member_type} {between} {declarators}; ");
    }

    fn add_bit_fields(&mut self, body: &mut Body) {
        for _ in 0..self.random.usize(1..=3) {
            let (integer, bits) = self.pick(&INTEGERS);
            let mut width = self.random.u32(2..=bits);
            let mut name = String::new();
            if self.one_in(12) {
                width = 0;
            } else if !self.one_in(8) {
                name = self.name("b");
                body.integer_count += 1;
            }
            let after = self.gnu_attribute(40);
            body.text += &format!("{integer} {name} : {width} {after}; ");
        }
    }

    fn add_nested_class(&mut self, depth: u32, body: &mut Body) {
        let keyword = self.pick(&["struct", "union"]);
        let before = self.attributes(6);
        let after = self.gnu_attribute(4);
        let inner = self.body(depth + 1);
        let mut tag = String::new();
        let mut name = String::new();
        if self.one_in(3) {
            body.names.extend(inner.names);
        } else {
            if self.one_in(2) {
                tag = self.name("N");
            }
            name = self.name("m");
            body.names.push(name.clone());
        }
        body.text += &format!(
            "{keyword} {before} {tag} {{ {} }} {after} {name}; ",
            inner.text
        );
        body.has_only_integers = false;
    }
}
