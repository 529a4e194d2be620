//! Giving a class and its members the alignments that nvcc gives them.
//!
//! NVRTC takes an `aligned` on a member as that member's exact alignment, so the cure is to write down
//! what nvcc would work out. No expression can name the alignment that a class would have by itself. So
//! a class's alignment goes on its first member, where it can raise the class's but never lower it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::alignment::{Alignment, HELPERS, OF_POINTER, PACKED_MARK};
use super::attributes::{Attribute, Attributes, NO_UNIQUE_ADDRESS, Position, Syntax};
use super::definition::Definition;
use super::members::{Content, Field, Member, Members, Reader, Type, Width};
use super::packing::{Packing, Packings};
use crate::declaration::{Declaration, Template};
use crate::edits::Edits;
use crate::lexer::{Lexer, Token};
use crate::tokens::Tokens;
use crate::{Cause, NESTING_LIMIT, Refusal};

pub(super) struct Classes<'r, 'a> {
    tokens: &'r Tokens<'a>,
    attributes: &'r Attributes<'a>,
    reader: Reader<'r, 'a>,
    packings: Packings,
    /// If not, only the alignments that NVRTC would ignore are cured.
    follows_gcc: bool,
    /// The tokens of the outermost templates, in order.
    templates: Vec<Range<usize>>,
    /// The index at which the latest packed class in a template ends.
    end_of_packed_template: usize,
    needs_helpers: bool,
    /// The names that unnamed types need, by the index of the token that each goes before.
    new_names: BTreeMap<usize, String>,
    /// The `}` of each packed class that would otherwise stay aligned in another.
    unmarked: Vec<usize>,
    /// Whether a packed class has a member that may be of such a class.
    needs_marks: bool,
}

/// What holds for all the members of a class.
#[derive(Clone, Copy)]
struct Rules {
    is_packed: bool,
    /// Whether NVRTC would not have seen that it is packed.
    is_newly_packed: bool,
    /// Whether `packed` follows its `}`, which frees a member that stays aligned of `#pragma pack`.
    is_packed_last: bool,
    /// That of `#pragma pack`.
    limit: Option<u64>,
}

/// How nvcc lays one field out.
struct Plan {
    alignment: Alignment,
    /// Whether NVRTC would or might give it another alignment.
    must_align: bool,
    /// Whether it is a bit-field that may cross its type's boundaries, although it is not packed.
    must_pack: bool,
}

/// The plans for the fields of one declaration.
struct Planned<'m, 'r, 'a> {
    fields: &'m [Field<'r, 'a>],
    plans: Vec<Plan>,
}

impl<'r, 'a> Classes<'r, 'a> {
    pub(super) fn new(
        tokens: &'r Tokens<'a>,
        declarations: &[Declaration<'_>],
        attributes: &'r Attributes<'a>,
        packings: Packings,
        follows_gcc: bool,
    ) -> Self {
        let mut templates: Vec<Range<usize>> = Vec::new();
        for declaration in declarations {
            let is_outermost = templates
                .last()
                .is_none_or(|last| last.end <= declaration.tokens.start);
            if is_outermost && (declaration.template != Template::None || declaration.is_doubtful())
            {
                templates.push(declaration.tokens.clone());
            }
        }
        Self {
            tokens,
            attributes,
            reader: Reader { tokens, attributes },
            packings,
            follows_gcc,
            templates,
            end_of_packed_template: 0,
            needs_helpers: false,
            new_names: BTreeMap::new(),
            unmarked: Vec::new(),
            needs_marks: false,
        }
    }

    pub(super) fn cure(
        &mut self,
        class: &Definition<'a>,
        edits: &mut Edits,
    ) -> Result<(), Refusal> {
        let own = class.attributes(self.attributes);
        let packing = self.packings.at(class.body.start - 1);
        let has_attributes =
            !own.is_empty() || !self.attributes.within(class.body.clone()).is_empty();
        if self.follows_gcc {
            self.remove_earlier_attributes(class, &own, edits)?;
        }
        self.check_nesting(class, &own, edits)?;
        if !has_attributes && (packing == Packing::Natural || !self.follows_gcc) {
            return Ok(());
        }
        let mut packed = own.clone();
        packed.retain(|each| each.name == "packed");
        let mut rules = Rules {
            is_packed: !packed.is_empty(),
            is_newly_packed: packed.iter().any(|each| each.is_ignored_by_nvrtc()),
            is_packed_last: !packed.is_empty()
                && packed
                    .iter()
                    .all(|each| each.position == Position::AfterType),
            limit: match packing {
                Packing::Natural => None,
                Packing::Limit(limit) => Some(limit),
                // This makes every field that depends on the limit need an edit, which is then refused.
                Packing::Unknown => Some(u64::MAX),
            },
        };
        let members = self.reader.read(class.body.clone(), class.name, edits);
        let mut planned = Vec::new();
        for member in &members.data {
            match &member.content {
                Content::Fields(fields) => {
                    let mut plans = Vec::new();
                    for field in fields {
                        plans.push(self.plan(field, rules)?);
                    }
                    planned.push(Planned { fields, plans });
                }
                _ if self.follows_gcc => self.check_other_member(member, rules, edits)?,
                _ => {}
            }
        }
        let is_packed_template = class.keyword < self.end_of_packed_template;
        let mut has_overhang = false;
        if is_packed_template || (self.follows_gcc && rules.limit.is_some()) {
            has_overhang = self.let_bit_fields_overhang(class, &members, packing, edits)?;
        }
        let must_unpack = has_overhang && is_packed_template;
        let was_aligned = self.align_class(class, &own, &members, &mut planned, rules, edits)?;
        if rules.is_packed {
            if self.may_stay_aligned(class, &members) {
                self.unmarked.push(class.body.end);
            }
            let mut plans = planned.iter().flat_map(|each| &each.plans);
            if must_unpack || plans.any(|plan| plan.must_align) {
                self.needs_marks |= self.follows_gcc;
                rules.is_packed = !self.pack_each_member(class, &packed, &members, edits);
            }
        }
        // NVRTC passes over a packed bit-field with no width, unless the pragma holds.
        if rules.is_packed && (must_unpack || (has_overhang && members.may_have_zero_width())) {
            return Err(self
                .tokens
                .refusal(Cause::BitFieldUnderPacking, class.keyword));
        }
        let mut was_edited = was_aligned;
        for declaration in &planned {
            was_edited |= self.write(declaration, rules, edits)?;
        }
        if was_edited && packing == Packing::Unknown {
            return Err(self.tokens.refusal(Cause::UnknownPacking, class.keyword));
        }
        Ok(())
    }

    /// Adds what the cures of all the classes need.
    pub(super) fn finish(self, edits: &mut Edits) {
        for (index, name) in &self.new_names {
            edits.insert(*index, name);
        }
        if self.needs_marks {
            for closing in self.unmarked {
                edits.insert(closing, PACKED_MARK);
            }
        }
        if self.needs_helpers {
            edits.insert_at_start(HELPERS);
        }
    }

    /// A template's `packed` leaks into the classes that it defines, in another way in each compiler.
    fn check_nesting(
        &mut self,
        class: &Definition<'a>,
        own: &[&Attribute<'a>],
        edits: &Edits,
    ) -> Result<(), Refusal> {
        let is_cured =
            |attribute: &Attribute<'_>| self.follows_gcc || attribute.is_ignored_by_nvrtc();
        let is_packed = own
            .iter()
            .any(|each| each.name == "packed" && is_cured(each));
        if class.keyword >= self.end_of_packed_template {
            let position = self
                .templates
                .partition_point(|each| each.end <= class.keyword);
            let template = self.templates.get(position);
            if is_packed && template.is_some_and(|each| each.contains(&class.keyword)) {
                self.end_of_packed_template = class.body.end;
            }
            return Ok(());
        }
        let has_own_alignment = !alignments_among(own).is_empty();
        let is_affected = |field: &Field<'_, '_>| {
            field.width != Width::NoBitField
                || !alignments_among(&field.attributes).is_empty()
                || (is_packed && type_name(field).is_some())
        };
        for member in self.reader.read(class.body.clone(), class.name, edits).data {
            let is_sure = match &member.content {
                Content::Fields(fields) => !fields.iter().any(is_affected),
                Content::Anonymous { .. } => true,
                Content::Doubtful => false,
            };
            if !is_sure || has_own_alignment {
                return Err(self.tokens.refusal(Cause::InPackedTemplate, class.keyword));
            }
        }
        Ok(())
    }

    /// Both compilers heed the attributes of `struct … NAME;`, so a cure of the definition would not do.
    fn remove_earlier_attributes(
        &self,
        class: &Definition<'a>,
        own: &[&Attribute<'a>],
        edits: &mut Edits,
    ) -> Result<(), Refusal> {
        for head in &class.earlier_heads {
            for attribute in self.attributes.within(head.clone()) {
                if !attribute.is_for_layout() {
                    continue;
                }
                if !own.iter().any(|each| each.is_same_as(attribute)) {
                    return Err(self.tokens.refusal(Cause::EarlierAttribute, class.keyword));
                }
                attribute.remove(edits);
            }
        }
        Ok(())
    }

    fn plan(&self, field: &Field<'_, 'a>, rules: Rules) -> Result<Plan, Refusal> {
        let is_bit_field = field.width != Width::NoBitField;
        let has_own_packed = field.attributes.iter().any(|each| each.name == "packed");
        let is_packed = rules.is_packed || has_own_packed;
        let must_pack = self.follows_gcc
            && rules.limit.is_some_and(|limit| limit > 1)
            && !matches!(field.width, Width::NoBitField | Width::Zero);
        let asked = alignments_among(&field.attributes);
        let mut must_align = false;
        let mut alignment = match type_name(field) {
            _ if !is_packed && !must_pack => natural_alignment(field),
            Some(name)
                if self.follows_gcc && !has_own_packed && !is_bit_field && asked.is_empty() =>
            {
                must_align = true;
                Alignment::of_packed_type(name)
            }
            _ => Alignment::number(1),
        };

        let is_unalignable =
            is_bit_field && (rules.limit.is_some() || field.name.is_none()) && !asked.is_empty();
        // What a bit-field adds to a packed class's alignment depends on whether that is a template.
        let is_uncertain = must_pack && (rules.is_packed || field.width == Width::Unknown);
        if (self.follows_gcc && is_unalignable) || is_uncertain {
            return Err(self.tokens.refusal(Cause::BitFieldUnderPacking, field.end));
        }
        if let [attribute] = asked[..] {
            let wanted = Alignment::asked_by(attribute);
            let only_raises = wanted.is_at_least(alignment.bound());
            must_align |= match (attribute.syntax, rules.limit) {
                // An `alignas` below the type's alignment is an error, even for a packed member.
                (Syntax::Alignas, _) if is_packed => {
                    !wanted.is_at_least(natural_alignment(field).bound())
                }
                _ if rules.is_packed => true,
                (Syntax::Alignas, None) => {
                    !only_raises && wanted.is_number() && alignment.is_number()
                }
                (Syntax::Alignas, Some(_)) | (_, None) => !only_raises,
                (_, Some(limit)) => !only_raises || wanted.bound() > limit || limit == u64::MAX,
            };
        }
        must_align |= asked.len() > 1;
        must_align &= self.follows_gcc
            || rules.is_newly_packed
            || asked.iter().any(|each| each.is_ignored_by_nvrtc());
        for attribute in &asked {
            alignment.raise_to(&Alignment::asked_by(attribute));
        }
        // A member that asks for an alignment is free of `#pragma pack`.
        if let Some(limit) = rules.limit
            && asked.is_empty()
            && !rules.is_packed_last
        {
            alignment = alignment.limited_to(limit);
        }
        Ok(Plan {
            alignment,
            must_align,
            must_pack,
        })
    }

    /// NVRTC keeps a bit-field within as many bytes as its type has while a `#pragma pack` holds at the
    /// class's `}`, as one does in effect for a packed template. So the pragma is lifted there, and the
    /// class keeps the packing that held at its `{`. Says whether the class has such a bit-field.
    fn let_bit_fields_overhang(
        &self,
        class: &Definition<'a>,
        members: &Members<'_, 'a>,
        packing: Packing,
        edits: &mut Edits,
    ) -> Result<bool, Refusal> {
        let overhanging = members.that_may_overhang();
        if overhanging.is_empty() {
            return Ok(false);
        }
        for field in overhanging {
            edits.insert(field.end, "__attribute__((packed))");
        }
        if packing == Packing::Natural {
            return Ok(true);
        }
        // NVRTC repeats a pragma before a template's last attribute in each instantiation, and does
        // not take a struct for anonymous if one stands before its `;`.
        let after = self.tokens.skip_attributes(class.body.end + 1);
        let restoring = match (packing, self.packings.at(after)) {
            (Packing::Limit(_), Packing::Limit(limit)) => format!("_Pragma(\"pack({limit})\")"),
            (Packing::Limit(_), Packing::Natural) => "_Pragma(\"pack()\")".to_owned(),
            _ => return Err(self.tokens.refusal(Cause::UnknownPacking, class.keyword)),
        };
        edits.insert(class.body.end, "_Pragma(\"pack()\")");
        if self.tokens.text(after) == ";" {
            // What is inserted before the next token would come after the user's next pragma.
            edits.replace(after..after + 1, format!("; {restoring}"));
        } else {
            edits.insert(after, &restoring);
        }
        Ok(true)
    }

    /// Refuses an anonymous or doubtful member, unless NVRTC gives it nvcc's alignment unaided.
    fn check_other_member(
        &mut self,
        member: &Member<'_, 'a>,
        rules: Rules,
        edits: &mut Edits,
    ) -> Result<(), Refusal> {
        let tokens = self.tokens;
        let range = member.tokens.clone();
        let Content::Anonymous {
            body,
            is_packed,
            has_attributes,
        } = &member.content
        else {
            let mut attributes = self.attributes.within(range.clone()).iter();
            let may_be_bit_field = range.clone().any(|index| tokens.text(index) == ":");
            if rules.is_packed
                || (rules.limit.is_some_and(|limit| limit > 1) && may_be_bit_field)
                || attributes.any(|each| each.name == "aligned" && each.syntax != Syntax::Alignas)
            {
                return Err(tokens.refusal(Cause::UnreadableMember, range.start));
            }
            return Ok(());
        };
        if *has_attributes {
            return Err(tokens.refusal(Cause::AnonymousMember, range.start));
        }
        if rules.is_packed && !is_packed {
            let mut names = Vec::new();
            self.add_fields_of_any_type(body.clone(), 0, edits, &mut names)?;
            for name in names {
                self.needs_helpers = true;
                let assertion = format!(
                    "static_assert(::__rtc_member<decltype({name})>::is_standard, \"nvcc does not pack the \
                     anonymous member that holds '{name}'. Give that member a name\");"
                );
                edits.insert(range.end, &assertion);
            }
        }
        Ok(())
    }

    /// Adds the names of an anonymous member's fields that are not plain.
    fn add_fields_of_any_type(
        &self,
        body: Range<usize>,
        depth: usize,
        edits: &Edits,
        names: &mut Vec<&'a str>,
    ) -> Result<(), Refusal> {
        for member in self.reader.read(body, None, edits).data {
            match member.content {
                Content::Fields(fields) => {
                    for field in fields {
                        if type_name(&field).is_some() || self.is_reference(&field) {
                            names.extend(field.name);
                        }
                    }
                }
                Content::Anonymous { body, .. } if depth < NESTING_LIMIT => {
                    self.add_fields_of_any_type(body, depth + 1, edits, names)?;
                }
                _ => {
                    return Err(self
                        .tokens
                        .refusal(Cause::UnreadableMember, member.tokens.start));
                }
            }
        }
        Ok(())
    }

    fn is_reference(&self, field: &Field<'_, '_>) -> bool {
        matches!(self.tokens.previous(field.after_name - 1), "&" | "&&")
    }

    /// Gives the class what its attributes and its newly packed bit-fields ask for. Says whether that
    /// took more than dropping the attributes that a later one overrides.
    fn align_class(
        &mut self,
        class: &Definition<'a>,
        own: &[&Attribute<'a>],
        members: &Members<'_, 'a>,
        planned: &mut [Planned<'_, '_, 'a>],
        rules: Rules,
        edits: &mut Edits,
    ) -> Result<bool, Refusal> {
        let mut asked = alignments_among(own);
        if !self.follows_gcc && !asked.iter().any(|each| each.is_ignored_by_nvrtc()) {
            return Ok(false);
        }
        // nvcc heeds only the last one.
        let last = asked.pop();
        for overridden in asked {
            overridden.remove(edits);
        }

        if rules.is_packed {
            // For a packed class, nvcc too takes this as the exact alignment.
            if let Some(last) = last
                && last.syntax == Syntax::Alignas
            {
                let wanted = Alignment::asked_by(last);
                self.needs_helpers |= !wanted.is_number();
                last.remove(edits);
                edits.insert(
                    class.head.end,
                    &format!("__attribute__((aligned({})))", wanted.text()),
                );
            }
            return Ok(false);
        }

        let limit = rules.limit.unwrap_or(u64::MAX);
        let mut bound = 1;
        if class.has_bases || members.data.len() > planned.len() {
            bound = u64::MAX;
        } else if self.tokens.group_has(class.body.start - 1, "virtual") {
            bound = OF_POINTER;
        }
        let mut of_bit_fields = Alignment::number(1);
        for Planned { fields, plans } in &*planned {
            for (field, plan) in fields.iter().zip(plans) {
                bound = bound.max(plan.alignment.bound());
                if plan.must_pack {
                    of_bit_fields.raise_to(&natural_alignment(field).limited_to(limit));
                    self.name_type(field);
                }
            }
        }
        let mut wanted = last.map_or(Alignment::number(1), Alignment::asked_by);
        let only_raises = match last {
            Some(last) if last.syntax == Syntax::Alignas && !wanted.is_number() => true,
            Some(last) if last.syntax == Syntax::Alignas && bound == u64::MAX => true,
            Some(_) => wanted.is_at_least(bound),
            None => true,
        };
        if only_raises && wanted.is_at_least(of_bit_fields.bound()) {
            return Ok(false);
        }
        if let Some(last) = last {
            last.remove(edits);
        }

        // A name must mean the same in the place that it moves to.
        let first_start = members.data.first().map_or(0, |first| first.tokens.start);
        let can_move = !names_member_after(&wanted, members, 0)
            && !names_member_after(&of_bit_fields, members, first_start + 1);
        wanted.raise_to(&of_bit_fields);
        if can_move && self.starts_with_field(class, members, wanted.bound() > limit) {
            let first = &mut planned[0].plans[0];
            first.alignment.raise_to(&wanted);
            first.must_align = true;
            return Ok(true);
        }
        if names_member_after(&of_bit_fields, members, 0) {
            return Err(self
                .tokens
                .refusal(Cause::BitFieldUnderPacking, class.keyword));
        }
        // This is right, or else an error that says that it would lower the alignment.
        self.needs_helpers |= !wanted.is_number();
        edits.insert(class.head.start, &format!("alignas({})", wanted.text()));
        Ok(true)
    }

    /// Whether the class has a field at its very start that can take an alignment.
    fn starts_with_field(
        &self,
        class: &Definition<'a>,
        members: &Members<'_, 'a>,
        needs_alignas: bool,
    ) -> bool {
        let Some(Member {
            tokens,
            content: Content::Fields(fields),
        }) = members.data.first()
        else {
            return false;
        };
        let Some(first) = fields.first() else {
            return false;
        };
        let mut words = tokens
            .clone()
            .map(|index| self.tokens.attribute_name(index));
        let may_be_empty = words.any(|word| word == NO_UNIQUE_ADDRESS);
        // Without GCC's rules, a field's own attributes keep the meaning that NVRTC gives them.
        let is_free = self.follows_gcc || fields.iter().all(|each| each.attributes.is_empty());
        let can_align = match first.width {
            Width::NoBitField => true,
            Width::Bits(_) | Width::Positive => !needs_alignas && first.name.is_some(),
            Width::Zero | Width::Unknown => false,
        };
        can_align
            && is_free
            && !may_be_empty
            && !class.has_bases
            && !self.tokens.group_has(class.body.start - 1, "virtual")
    }

    /// In a packed class, NVRTC ignores the `aligned` of a bit-field, and in a packed template that of
    /// any member. So this moves `packed` to the members, and says whether that could be done.
    fn pack_each_member(
        &self,
        class: &Definition<'a>,
        packed: &[&Attribute<'a>],
        members: &Members<'_, 'a>,
        edits: &mut Edits,
    ) -> bool {
        let mut ends = Vec::new();
        for member in &members.data {
            match &member.content {
                Content::Fields(fields) => ends.extend(fields.iter().map(|field| field.end)),
                // NVRTC drops an anonymous struct that defines a type, if an attribute follows it.
                Content::Anonymous { body, .. } if !self.tokens.group_has(body.start - 1, "{") => {
                    ends.push(member.tokens.end - 1);
                }
                _ => return false,
            }
        }
        if class.has_bases
            || self.tokens.group_has(class.body.start - 1, "virtual")
            || members.may_have_zero_width()
        {
            return false;
        }
        for attribute in packed {
            attribute.remove(edits);
        }
        for end in ends {
            edits.insert(end, "__attribute__((packed))");
        }
        true
    }

    /// Edits one declaration, and says whether it needed that.
    fn write(
        &mut self,
        declaration: &Planned<'_, '_, 'a>,
        rules: Rules,
        edits: &mut Edits,
    ) -> Result<bool, Refusal> {
        let Planned { fields, plans } = declaration;
        let must_align_any = plans.iter().any(|plan| plan.must_align);
        for (field, plan) in fields.iter().zip(plans) {
            if plan.must_pack {
                edits.insert(field.end, "__attribute__((packed))");
            }
            // The fields may share an attribute, so all lose theirs if one does.
            let asked = alignments_among(&field.attributes);
            if !must_align_any || (!plan.must_align && asked.is_empty()) {
                continue;
            }
            for attribute in asked {
                attribute.remove(edits);
            }
            if !plan.alignment.is_number() {
                self.needs_helpers = true;
                self.name_type(field);
            }
            let text = plan.alignment.text();
            // Packing limits an `aligned`, but not an `alignas`. That is right, or else an error.
            let is_limited = rules
                .limit
                .is_some_and(|limit| plan.alignment.bound() > limit);
            if !is_limited && !rules.is_packed {
                edits.insert(field.end, &format!("__attribute__((aligned({text})))"));
            } else if field.width == Width::NoBitField {
                edits.insert(
                    field.after_name,
                    &format!("alignas({text} > 1 ? {text} : 0)"),
                );
            } else {
                return Err(self.tokens.refusal(Cause::BitFieldUnderPacking, field.end));
            }
        }
        Ok(must_align_any || plans.iter().any(|plan| plan.must_pack))
    }

    fn name_type(&mut self, field: &Field<'_, '_>) {
        if let Type::Unnamed { name, head } = &field.of_type {
            self.new_names.insert(*head, name.clone());
        }
    }

    /// Whether the class may be no aggregate, or have no standard layout.
    fn may_stay_aligned(&self, class: &Definition<'a>, members: &Members<'_, 'a>) -> bool {
        let tokens = self.tokens;
        let is_anonymous =
            class.name.is_none() && tokens.text(tokens.skip_attributes(class.body.end + 1)) == ";";
        let is_plain = |member: &Member<'_, '_>| match &member.content {
            Content::Fields(fields) => fields.iter().all(|field| {
                let has_initialiser = !matches!(tokens.text(field.end), "," | ";");
                type_name(field).is_none() && !self.is_reference(field) && !has_initialiser
            }),
            _ => false,
        };
        !is_anonymous
            && (class.has_bases
                || members.has_more_than_data
                || tokens.text(class.keyword) == "class"
                || !members.data.iter().all(is_plain))
    }
}

fn alignments_among<'r, 'a>(attributes: &[&'r Attribute<'a>]) -> Vec<&'r Attribute<'a>> {
    let mut alignments = attributes.to_vec();
    alignments.retain(|each| each.name == "aligned");
    alignments
}

/// A plain type has none.
fn type_name<'f>(field: &'f Field<'_, '_>) -> Option<&'f str> {
    match &field.of_type {
        Type::Plain(_) => None,
        Type::Named(name) | Type::Unnamed { name, .. } => Some(name),
    }
}

fn natural_alignment(field: &Field<'_, '_>) -> Alignment {
    match &field.of_type {
        Type::Plain(alignment) => Alignment::number(*alignment),
        Type::Named(name) | Type::Unnamed { name, .. } => Alignment::of_type(name),
    }
}

/// Whether `alignment` uses a name that the class declares at the token `start` or later.
fn names_member_after(alignment: &Alignment, members: &Members<'_, '_>, start: usize) -> bool {
    let text = alignment.text();
    let mut previous = Token::Newline;
    for token in Lexer::new(&text) {
        if let Token::Word(word) = token
            && previous != Token::Mark(b':')
        {
            let declared_at = match word.strip_prefix("__rtc_unnamed_") {
                Some(keyword) => keyword.parse().ok(),
                None => members.names.get(word).copied(),
            };
            if declared_at.is_some_and(|index| index >= start) {
                return true;
            }
        }
        previous = token;
    }
    false
}
