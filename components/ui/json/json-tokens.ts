export interface JsonToken {
  kind: "key" | "value" | "punctuation";
  text: string;
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;

/** Indents JSON text without parsing it, which would round a number such as 9007199254740993. */
export function indentJson(json: string): JsonToken[] {
  const parts = json.match(TOKEN) ?? [];
  let depth = 0;
  const newline = (): string => `\n${"  ".repeat(Math.max(0, depth))}`;
  return parts.map((part, index) => {
    if (part === "{" || part === "[") {
      depth += 1;
      return { kind: "punctuation", text: part + newline() };
    }
    if (part === "}" || part === "]") {
      depth -= 1;
      return { kind: "punctuation", text: newline() + part };
    }
    if (part === ",") return { kind: "punctuation", text: part + newline() };
    if (part === ":") return { kind: "punctuation", text: ": " };
    return { kind: parts[index + 1] === ":" ? "key" : "value", text: part };
  });
}
