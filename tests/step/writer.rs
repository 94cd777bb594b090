//! Writes STEP text, entity by entity.

use std::fmt::{self, Display};

use facetry::geom::{Frame, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Id(pub usize);

impl Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

pub fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    format!("({})", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(","))
}

pub fn flag(value: bool) -> &'static str {
    if value { ".T." } else { ".F." }
}

pub fn v(x: f64, y: f64, z: f64) -> Vec3 {
    Vec3::new(x, y, z)
}

/// The frame at a height on the Z axis.
pub fn level(z: f64) -> Frame {
    Frame::WORLD.moved_to(v(0.0, 0.0, z))
}

/// A product and its shape.
#[derive(Clone, Copy)]
pub struct Product {
    pub definition: Id,
    pub shape: Id,
    pub origin: Id,
}

pub struct File {
    entities: Vec<String>,
    /// Points and directions are given in this frame.
    pub frame: Frame,
}

impl File {
    pub fn new() -> Self {
        Self { entities: Vec::new(), frame: Frame::WORLD }
    }

    pub fn add(&mut self, entity: impl Into<String>) -> Id {
        self.entities.push(entity.into());
        Id(self.entities.len())
    }

    pub fn point(&mut self, p: Vec3) -> Id {
        let p = self.frame.transform().point(p);
        self.add(format!("CARTESIAN_POINT('',({:?},{:?},{:?}))", p.x, p.y, p.z).replace("e", "E"))
    }

    pub fn points(&mut self, points: &[Vec3]) -> String {
        list(points.iter().map(|&p| self.point(p)).collect::<Vec<_>>())
    }

    pub fn direction(&mut self, d: Vec3) -> Id {
        let d = self.frame.vector(d);
        self.add(format!("DIRECTION('',({:?},{:?},{:?}))", d.x, d.y, d.z).replace("e", "E"))
    }

    pub fn vector(&mut self, d: Vec3) -> Id {
        let direction = self.direction(d);
        self.add(format!("VECTOR('',{direction},{:?})", d.norm()))
    }

    pub fn axes(&mut self, frame: Frame) -> Id {
        let (origin, z, x) = (self.point(frame.origin), self.direction(frame.z), self.direction(frame.x));
        self.add(format!("AXIS2_PLACEMENT_3D('',{origin},{z},{x})"))
    }

    /// A curve or surface that has a placement and then some numbers.
    pub fn placed(&mut self, kind: &str, frame: Frame, numbers: &[f64]) -> Id {
        let axes = self.axes(frame);
        self.add(format!("{kind}('',{axes}{})", numbers.iter().map(|n| format!(",{n:?}")).collect::<String>()))
    }

    pub fn line(&mut self, from: Vec3, to: Vec3) -> Id {
        let (origin, vector) = (self.point(from), self.vector(to - from));
        self.add(format!("LINE('',{origin},{vector})"))
    }

    pub fn vertex(&mut self, p: Vec3) -> Id {
        let point = self.point(p);
        self.add(format!("VERTEX_POINT('',{point})"))
    }

    pub fn edge(&mut self, from: Id, to: Id, curve: Id, same_sense: bool) -> Id {
        self.add(format!("EDGE_CURVE('',{from},{to},{curve},{})", flag(same_sense)))
    }

    /// A whole circle, anticlockwise about the frame's z axis.
    pub fn circle_edge(&mut self, frame: Frame, radius: f64) -> Id {
        let (vertex, circle) = (self.vertex(frame.origin + frame.x * radius), self.placed("CIRCLE", frame, &[radius]));
        self.edge(vertex, vertex, circle, true)
    }

    pub fn bound(&mut self, uses: &[(Id, bool)]) -> Id {
        let oriented: Vec<Id> = uses
            .iter()
            .map(|(edge, forward)| self.add(format!("ORIENTED_EDGE('',*,*,{edge},{})", flag(*forward))))
            .collect();
        let edge_loop = self.add(format!("EDGE_LOOP('',{})", list(oriented)));
        self.add(format!("FACE_BOUND('',{edge_loop},.T.)"))
    }

    pub fn vertex_bound(&mut self, p: Vec3) -> Id {
        let vertex = self.vertex(p);
        let vertex_loop = self.add(format!("VERTEX_LOOP('',{vertex})"));
        self.add(format!("FACE_BOUND('',{vertex_loop},.T.)"))
    }

    pub fn face_within(&mut self, surface: Id, same_sense: bool, bounds: &[Id]) -> Id {
        self.add(format!("ADVANCED_FACE('',{},{surface},{})", list(bounds), flag(same_sense)))
    }

    pub fn face(&mut self, surface: Id, same_sense: bool, loops: &[&[(Id, bool)]]) -> Id {
        let bounds: Vec<Id> = loops.iter().map(|uses| self.bound(uses)).collect();
        self.face_within(surface, same_sense, &bounds)
    }

    /// A face on the frame's xy plane.
    pub fn flat_face(&mut self, frame: Frame, same_sense: bool, loops: &[&[(Id, bool)]]) -> Id {
        let plane = self.placed("PLANE", frame, &[]);
        self.face(plane, same_sense, loops)
    }

    pub fn shell(&mut self, faces: &[Id]) -> Id {
        self.add(format!("CLOSED_SHELL('',{})", list(faces)))
    }

    pub fn solid(&mut self, faces: &[Id]) -> Id {
        let shell = self.shell(faces);
        self.add(format!("MANIFOLD_SOLID_BREP('',{shell})"))
    }

    pub fn sheet(&mut self, faces: &[Id]) -> Id {
        let shell = self.add(format!("OPEN_SHELL('',{})", list(faces)));
        self.add(format!("SHELL_BASED_SURFACE_MODEL('',({shell}))"))
    }

    /// A context whose length unit is so many millimetres, and whose angle unit is so many radians.
    pub fn context(&mut self, millimetres: f64, radians: f64) -> Id {
        let mut unit = |kind: &str, si: &str, factor: f64| {
            let base = self.add(format!("({kind}_UNIT() NAMED_UNIT(*) SI_UNIT({si}))"));
            if factor == 1.0 {
                return base;
            }
            let measure = self.add(format!("{kind}_MEASURE_WITH_UNIT({kind}_MEASURE({factor:?}),{base})"));
            self.add(format!("(CONVERSION_BASED_UNIT('METRE',{measure}) {kind}_UNIT() NAMED_UNIT(*))"))
        };
        let units = list([unit("LENGTH", ".MILLI.,.METRE.", millimetres), unit("PLANE_ANGLE", "$,.RADIAN.", radians)]);
        self.add(format!(
            "(GEOMETRIC_REPRESENTATION_CONTEXT(3) GLOBAL_UNIT_ASSIGNED_CONTEXT({units}) REPRESENTATION_CONTEXT('',''))"
        ))
    }

    pub fn product_in(&mut self, name: &str, items: &[Id], context: Id) -> Product {
        let frame = std::mem::replace(&mut self.frame, Frame::WORLD);
        let origin = self.axes(Frame::WORLD);
        self.frame = frame;
        let shape = self.add(format!("SHAPE_REPRESENTATION('',{},{context})", list(items.iter().chain([&origin]))));
        let product = self.add(format!("PRODUCT('{name}','{name}','',())"));
        let formation = self.add(format!("PRODUCT_DEFINITION_FORMATION('','',{product})"));
        let definition = self.add(format!("PRODUCT_DEFINITION('design','',{formation},$)"));
        let property = self.add(format!("PRODUCT_DEFINITION_SHAPE('','',{definition})"));
        self.add(format!("SHAPE_DEFINITION_REPRESENTATION({property},{shape})"));
        Product { definition, shape, origin }
    }

    pub fn product(&mut self, name: &str, items: &[Id]) -> Product {
        let context = self.context(1.0, 1.0);
        self.product_in(name, items, context)
    }

    /// Places a part in an assembly, and returns the relationship that does so.
    pub fn place(&mut self, assembly: Product, part: Product, frame: Frame) -> Id {
        let target = self.axes(frame);
        let operator = self.add(format!("ITEM_DEFINED_TRANSFORMATION('','',{},{target})", part.origin));
        self.relate(assembly, part, [part.shape, assembly.shape], operator)
    }

    pub fn relate(&mut self, assembly: Product, part: Product, [first, second]: [Id; 2], operator: Id) -> Id {
        let usage =
            self.add(format!("NEXT_ASSEMBLY_USAGE_OCCURRENCE('','','',{},{},$)", assembly.definition, part.definition));
        let property = self.add(format!("PRODUCT_DEFINITION_SHAPE('','',{usage})"));
        let relationship = self.add(format!(
            "(REPRESENTATION_RELATIONSHIP('','',{first},{second}) REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION({operator}) SHAPE_REPRESENTATION_RELATIONSHIP())"
        ));
        self.add(format!("CONTEXT_DEPENDENT_SHAPE_REPRESENTATION({relationship},{property})"));
        relationship
    }

    pub fn text(&self) -> String {
        let entities: String =
            self.entities.iter().enumerate().map(|(i, entity)| format!("#{}={entity};\n", i + 1)).collect();
        format!(
            "ISO-10303-21;\nHEADER;\nFILE_DESCRIPTION((''),'2;1');\nFILE_NAME('','',(''),(''),'writer','Test Bench','');\n\
             FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));\nENDSEC;\nDATA;\n{entities}ENDSEC;\nEND-ISO-10303-21;\n"
        )
    }

    /// The text of a file whose one product is this body.
    pub fn finish(mut self, body: Id) -> String {
        self.product("part", &[body]);
        self.text()
    }
}
