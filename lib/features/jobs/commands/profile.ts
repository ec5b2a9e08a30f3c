import { writeFile } from "node:fs/promises";
import { indented, print, table } from "../../../cli/toolkit/print";
import { messageOf, SignalboxError } from "../../../model/errors";
import { describeProfile, hotLines, profileFileName, sourceLine } from "../../../model/jobs/hot-lines";
import type { Profile } from "../../../model/jobs/profile";
import { cutShort } from "../../../model/text/words";

const MOST_LINES = 10;

function profileLines(profile: Profile, file: string): string[] {
  const { jobId, task, node, worker, notes } = profile.signalbox;
  const rows = hotLines(profile)
    .slice(0, MOST_LINES)
    .map(({ share, file, line, function: name }) => [
      `${(share * 100).toFixed(1)}%`.padStart(6),
      `${file}:${line}`,
      name,
      cutShort(sourceLine(profile, file, line)?.trim() ?? "", 80),
    ]);
  return [
    `Job ${jobId} (${task}) in worker ${worker} of ${node}`,
    `${describeProfile(profile)}.`,
    ...notes,
    ...(rows.length > 0 ? ["", ...indented(table(rows))] : []),
    "",
    `Wrote ${file}. Open it in Chrome's DevTools or in Speedscope.`,
  ];
}

/** Writes the file, and prints the hottest lines. */
export async function saveProfile(
  profile: Profile,
  file = profileFileName(profile.signalbox.jobId),
): Promise<void> {
  await writeFile(file, JSON.stringify(profile)).catch((error: unknown) => {
    throw new SignalboxError("invalid", `The profile cannot be written to ${file}: ${messageOf(error)}`);
  });
  print(profileLines(profile, file));
}
