import type { Finding } from "@/lib/features/findings/model/api";
import { Bell, BellOff, Check } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { useAction } from "../api/use-action";
import { Button, Menu } from "../ui";
import { isMuted } from "./use-findings";

const MUTES = { "15m": "15 minutes", "1h": "1 hour", "8h": "8 hours", "1d": "1 day", "7d": "7 days" };

/** Acknowledge and mute. Neither touches a job, so neither asks first. */
export function AcknowledgeAndMute({ finding, variant }: { finding: Finding; variant?: "ghost" }): ReactNode {
  const params = { id: finding.id };
  const acknowledge = useAction(() => api.post("/findings/:id/acknowledge", { params }), {
    success: "Acknowledged. Others can see that you are on it.",
  });
  const mute = useAction(
    (span: string, words: string) =>
      api.post("/findings/:id/mute", { params, body: { for: span } }).then(() => words),
    {
      success: (words) =>
        `Muted for ${words}. It sends no alert until then, even if it closes and comes back.`,
    },
  );
  const unmute = useAction(() => api.post("/findings/:id/unmute", { params }), { success: "Unmuted" });

  if (finding.state === "closed") return null;
  if (isMuted(finding)) {
    return (
      <Button variant={variant} icon={Bell} busy={unmute.busy} onClick={() => unmute.run()}>
        Unmute
      </Button>
    );
  }
  const spans = Object.entries(MUTES).map(([span, words]) => ({
    label: `For ${words}`,
    onSelect: () => mute.run(span, words),
  }));
  return (
    <>
      {!finding.acknowledged && (
        <Button
          variant={variant}
          icon={Check}
          title="Tell others that you are on it"
          busy={acknowledge.busy}
          onClick={() => acknowledge.run()}
        >
          Acknowledge
        </Button>
      )}
      <Menu label="Mute" variant={variant ?? "default"} size="md" icon={BellOff} items={spans}>
        Mute
      </Menu>
    </>
  );
}
