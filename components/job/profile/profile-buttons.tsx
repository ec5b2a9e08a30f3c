import { Flame } from "lucide-react";
import { useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { jobUrl } from "../../api/url";
import { Button } from "../../ui";
import { takeProfile, useProfile } from "./take-profile";

export function ProfileButton({ jobId }: { jobId: string }): ReactNode {
  const busy = useProfile(jobId)?.busy ?? false;
  return (
    <Button icon={Flame} busy={busy} onClick={() => void takeProfile(jobId)}>
      Profile
    </Button>
  );
}

/** For a row: starts a profile, and goes to the job's view, where it will show. */
export function ProfileRowButton({ jobId }: { jobId: string }): ReactNode {
  const router = useRouter();
  function open(): void {
    void takeProfile(jobId);
    router.push(jobUrl(jobId));
  }
  return (
    <Button size="sm" icon={Flame} needs="operator" aria-label={`Profile job ${jobId}`} onClick={open} />
  );
}
