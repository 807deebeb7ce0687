// What a form needs to know of a type. A type that holds itself is unfolded only on demand.

/** @import { Constraint, Named, Schema, Type } from './types.js' */
import { isRecord, stringify } from './json.js';

/** @type {Record<string, Schema>} */
const PLAIN = {
  bool: { type: 'boolean' },
  int: { type: 'integer' },
  number: { type: 'number' },
  decimal: { type: 'number' },
  string: { type: 'string' },
  date: { type: 'string', format: 'date' },
  datetime: { type: 'string', format: 'date-time' },
  image: { type: 'object', required: ['$file'] },
  file: { type: 'object', required: ['$file'] },
};

/** @param {Schema} schema @param {string | undefined} text @returns {Schema} */
function described(schema, text) {
  return text ? { ...schema, description: `${text} ${schema.description ?? ''}`.trim() } : schema;
}

/** @param {Schema} schema @param {Constraint} constraint @returns {Schema} */
function constrained(schema, { min, max, scale, min_length, max_length, pattern, test }) {
  if (test) return described(schema, `Rule: ${test.message}`);
  if (scale !== undefined) return described(schema, `At most ${scale} decimal places.`);
  const unit = schema.type === 'array' ? 'Items' : 'Length';
  const lengths = { [`min${unit}`]: min_length, [`max${unit}`]: max_length };
  const given = Object.entries({ minimum: min, maximum: max, pattern, ...lengths });
  return { ...schema, ...Object.fromEntries(given.filter(([, value]) => value !== undefined)) };
}

/**
 * A question carries the program's own form of a type.
 * @param {Type} type @param {Named[]} group The definitions that it may name. @returns {Schema}
 */
export function schemaOf(type, group = []) {
  if (typeof type === 'string') return PLAIN[type] ?? {};
  const of = (/** @type {Type} */ inner) => schemaOf(inner, group);
  const { recursive, itself, union } = type;
  if (recursive) return schemaOf(recursive.group[recursive.index].type, recursive.group);
  if (itself) return { target: () => of(group.find(({ name }) => name === itself)?.type ?? 'any') };
  if (type.refined) return type.refined.constraints.reduce(constrained, of(type.refined.base));
  if (type.optional) return { anyOf: [of(type.optional), { type: 'null' }] };
  if (type.list) return { type: 'array', items: of(type.list) };
  if (type.map) return { type: 'object', additionalProperties: of(type.map) };
  if (type.enum) return { type: 'string', enum: type.enum.cases };
  if (union) {
    const tagged = (/** @type {Named} */ { name, type: own }) => {
      const schema = resolved(of(own));
      const tag = { [union.tag]: { enum: [name] } };
      return { ...schema, properties: { ...tag, ...schema.properties, ...tag } };
    };
    return { anyOf: union.cases.map((one) => ({ target: () => tagged(one) })) };
  }
  if (!type.record) return {};
  const { fields } = type.record;
  const members = fields.map((f) => [
    f.name,
    { ...described(of(f.type), f.doc), default: f.default },
  ]);
  const required = fields.filter((f) => f.presence !== 'omissible' && f.default === undefined);
  return {
    type: 'object',
    properties: Object.fromEntries(members),
    required: required.map((f) => f.name),
  };
}

/** A JSON Schema in which each `$ref` has its `target`. @param {Schema} root */
export function linked(root) {
  /** @param {unknown} part */
  const link = (part) => {
    if (Array.isArray(part)) part.forEach(link);
    if (!isRecord(part)) return;
    Object.values(part).forEach(link);
    const { $ref } = part;
    if (typeof $ref !== 'string') return;
    // It is hidden, as `part` may be a default, which is sent back.
    const value = () => root.$defs?.[$ref.replace('#/$defs/', '')] ?? {};
    Object.defineProperty(part, 'target', { value, configurable: true });
  };
  link(root);
  return root;
}

/** @param {Schema} schema @returns {Schema} */
function resolved(schema) {
  const { target, ...own } = schema;
  return target ? { ...resolved(target()), ...own } : own;
}

/** The schema with null ruled out, and whether it took null. @param {Schema} given */
export function present(given) {
  const { anyOf, oneOf, ...schema } = resolved(given);
  const choices = anyOf ?? oneOf;
  if (Array.isArray(schema.type)) {
    const types = schema.type.filter((type) => type !== 'null');
    const own = { ...schema, type: types.length === 1 ? types[0] : undefined };
    return { own, nullable: types.length < schema.type.length };
  }
  const others = choices?.filter((choice) => choice.type !== 'null');
  const nullable = others?.length !== choices?.length;
  /** @type {Schema} */
  const own =
    nullable && others?.length === 1
      ? { ...present(others[0]).own, ...schema }
      : { ...schema, anyOf: others };
  return { own, nullable };
}

/** Whether it takes a value of any type, and so any text. @param {Schema} schema */
export function isAny(schema) {
  const notes = ['description', 'default', 'title', '$defs', '$schema'];
  return Object.entries(schema).every(([key, value]) => value === undefined || notes.includes(key));
}

/** Of a union: the field that tells its cases apart, and each case by name. @param {Schema} schema */
export function casesOf({ anyOf }) {
  const cases = anyOf?.map(resolved) ?? [];
  const nameOf = (/** @type {Schema} */ { properties }, /** @type {string} */ key) => {
    const own = properties?.[key];
    return own?.enum?.length === 1 ? own.enum[0] : own?.const;
  };
  const tells = (/** @type {string} */ key) =>
    new Set([undefined, ...cases.map((one) => nameOf(one, key))]).size > cases.length;
  const tag = Object.keys(cases[0]?.properties ?? {}).find(tells);
  if (tag === undefined) return undefined;
  return { tag, cases: new Map(cases.map((one) => [nameOf(one, tag), one])) };
}

/** Its description and its constraints, in words. The server checks them. @param {Schema} schema */
export function hintOf(schema) {
  /** @param {unknown} least @param {unknown} most @param {string} label */
  const range = (least, most, label) => {
    const [from, to] = [stringify(least), stringify(most)];
    const words = from && to ? `${from} to ${to}` : from ? `at least ${from}` : `at most ${to}`;
    return (from || to) && `${label}: ${words}.`;
  };
  const sentences = [
    schema.description,
    range(schema.minimum, schema.maximum, 'Range'),
    range(schema.minLength, schema.maxLength, 'Characters'),
    range(schema.minItems, schema.maxItems, 'Items'),
    schema.pattern && `Pattern: ${schema.pattern}`,
  ];
  return sentences.filter(Boolean).join(' ');
}
