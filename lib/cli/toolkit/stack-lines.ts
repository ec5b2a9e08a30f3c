import type { Frame, Stack } from "../../model/jobs/evidence";
import { ownFrame } from "../../model/jobs/step-at-line";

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

function placeLines({ frames, source }: Pick<Stack, "frames" | "source">): string[] {
  return [
    ...frames.map((frame) => `at ${frame.function || "<anonymous>"} (${placeOf(frame)})`),
    ...(source ? ["", ...sourceLines(source)] : []),
  ];
}

export function stackLines(stack: Stack): string[] {
  const steps = (stack.steps ?? []).map((step) => {
    const own = ownFrame(step);
    return `Step ${step.name}${own ? ` at ${placeOf(own)}` : ""}`;
  });
  return [
    ...(stack.note ? [stack.note] : []),
    ...placeLines(stack),
    ...(steps.length > 0 ? ["", ...steps] : []),
  ];
}
