import type { Frame, Stack } from "./evidence";

/** The innermost frame of the user's own code. */
export function ownFrame({ frames }: Pick<Stack, "frames">): Frame | undefined {
  return frames.find(({ user }) => user);
}

/** The running step that a stack's own line belongs to, or else the first that runs. */
export function stepAtLine(stack: Stack): string | undefined {
  const { file, line } = ownFrame(stack) ?? {};
  const there = stack.steps?.find(({ frames }) =>
    frames.some((frame) => frame.file === file && frame.line === line),
  );
  return (there ?? stack.steps?.[0])?.name;
}
