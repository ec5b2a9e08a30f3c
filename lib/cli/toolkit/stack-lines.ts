import type { Frame, Stack } from "../../model/jobs/evidence";

export function placeOf({ file, line, column }: Pick<Frame, "file" | "line" | "column">): string {
  return `${file}:${line}:${column}`;
}

export function sourceLines(source: Stack["source"]): string[] {
  if (!source) return [];
  const width = String(source.firstLine + source.lines.length - 1).length;
  return source.lines.map((text, index) => {
    const number = source.firstLine + index;
    const gutter = `${number === source.line ? ">" : " "} ${String(number).padStart(width)} |`;
    return `${gutter} ${text.replaceAll("\t", "  ")}`.trimEnd();
  });
}

export function stackLines({ frames, source, note }: Stack): string[] {
  return [
    ...(note ? [note] : []),
    ...frames.map((frame) => `at ${frame.function || "<anonymous>"} (${placeOf(frame)})`),
    ...(source ? ["", ...sourceLines(source)] : []),
  ];
}
