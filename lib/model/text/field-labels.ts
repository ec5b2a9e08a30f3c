/** A form's field, or a command's flag. */
export interface LabelledField {
  label: string;
  /** What the API calls it: `rateLimit.per`. */
  names: readonly string[];
}

/** "Run at" is `runAt`. */
export function nameOfLabel(label: string): string {
  return label.toLowerCase().replace(/ (.)/g, (_space, letter: string) => letter.toUpperCase());
}

/** A path that starts one of a message's problems. Quoted text is matched only so as to be passed over. */
const PROBLEM_START = /"[^"]*"|(?<=^|; )([a-z]\w*(?:\.[\w$-]+|\[\d+\])*)(:? )/g;
/** A name within a sentence, where it cannot be an ordinary word or part of an address. */
const MENTION = /"[^"]*"|(?<![^\s(])[a-z]+(?:[A-Z]\w*|\.\w+)+(?![^\s,;:.)])/g;

function findField<Field extends LabelledField>(
  fields: readonly Field[],
  path: string,
): { field: Field; rest: string } | undefined {
  const named = fields.flatMap((field) => field.names.map((name) => ({ field, name })));
  const holder = named
    .filter(({ name }) => path === name || path.startsWith(`${name}.`) || path.startsWith(`${name}[`))
    .sort((a, b) => b.name.length - a.name.length)[0];
  if (holder) return { field: holder.field, rest: path.slice(holder.name.length) };
  // A problem with a whole group goes to its first field.
  const part = named.find(({ name }) => name.startsWith(`${path}.`));
  return part && { field: part.field, rest: "" };
}

function placeWithin(rest: string): string {
  const [, index] = /^\[(\d+)\]$/.exec(rest) ?? [];
  if (index) return ` (item ${Number(index) + 1})`;
  return rest && ` (${rest.replace(/^\./, "")})`;
}

/** A refusal in a form's own labels, and what it says of each field. */
export function inLabels<Field extends LabelledField>(
  refusal: string,
  fields: readonly Field[],
): { message: string; faults: Map<Field, string> } {
  const relabel = (text: string): string =>
    text.replace(MENTION, (name) => {
      const field = fields.find(({ names }) => names.includes(name));
      return field ? `“${field.label}”` : name;
    });
  const starts = [...refusal.matchAll(PROBLEM_START)].flatMap((match) => {
    const [whole, path, separator] = match;
    // Without a colon, "task mail is unknown" is a sentence and "rateLimit.per is too long" names a field.
    const isName =
      path !== undefined &&
      (separator === ": " ||
        /[.A-Z[]/.test(path) ||
        /^(is|holds|has|cannot|must) /.test(refusal.slice(match.index + whole.length)));
    const found = isName ? findField(fields, path) : undefined;
    return found ? [{ ...found, separator, from: match.index, to: match.index + whole.length }] : [];
  });

  const faults = new Map<Field, string>();
  let message = relabel(refusal.slice(0, starts[0]?.from));
  for (const [index, { field, rest, separator, to }] of starts.entries()) {
    const problem = relabel(refusal.slice(to, starts[index + 1]?.from));
    const place = placeWithin(rest);
    message += `${field.label}${place}${separator}${problem}`;
    if (!faults.has(field)) faults.set(field, `${place} ${problem.replace(/; $/, "")}`.trim());
  }
  return { message, faults };
}
