import { formatDuration, parseDuration } from "@/lib/model/duration";
import { describeProfile, profileFileName } from "@/lib/model/jobs/hot-lines";
import { DEFAULT_PROFILE, LONGEST_PROFILE, type Profile } from "@/lib/model/jobs/profile";
import { Download, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { Button, Notice, Panel, Time } from "../../ui";
import { ProfileView } from "./profile-view";
import { takeProfile, useProfile } from "./take-profile";

const inWords = (length: string): string => formatDuration(parseDuration(length) ?? 0);

function download(profile: Profile): void {
  const href = URL.createObjectURL(new Blob([JSON.stringify(profile)], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), {
    href,
    download: profileFileName(profile.signalbox.jobId),
  }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Nothing, until a profile has been asked for. */
export function ProfilePanel({ jobId, running }: { jobId: string; running: boolean }): ReactNode {
  const taking = useProfile(jobId);
  if (!taking) return null;
  const { profile, busy, length, error } = taking;
  const actions = (
    <>
      {running &&
        [DEFAULT_PROFILE, LONGEST_PROFILE].map((each) => (
          <Button
            key={each}
            size="sm"
            busy={busy && each === length}
            onClick={() => void takeProfile(jobId, each)}
          >
            Sample {inWords(each)}
          </Button>
        ))}
      {profile && (
        <Button
          size="sm"
          icon={Download}
          title="For Chrome's DevTools or Speedscope"
          onClick={() => download(profile)}
        >
          Download
        </Button>
      )}
    </>
  );
  const note = profile && (
    <>
      {describeProfile(profile)}, from <Time at={profile.signalbox.takenAt} />
    </>
  );
  return (
    <Panel title="Profile" note={note} actions={actions} flush>
      {busy && !profile && (
        <p role="status" className="flex items-center justify-center gap-2 px-3 py-12 text-muted">
          <LoaderCircle aria-hidden className="size-4 animate-spin" />
          Sampling for {inWords(length)}. The job runs on meanwhile.
        </p>
      )}
      {error && (
        <Notice inset tone="bad">
          {error}
        </Notice>
      )}
      {profile?.signalbox.notes.map((text) => (
        <Notice key={text} inset>
          {text}
        </Notice>
      ))}
      {profile && <ProfileView key={profile.startTime} profile={profile} />}
    </Panel>
  );
}
