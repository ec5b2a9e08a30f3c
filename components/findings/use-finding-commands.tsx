import { Siren, Wrench } from "lucide-react";
import { useRouter } from "next/navigation";
import { findingUrl } from "../api/url";
import type { PaletteCommand } from "../shell/use-action-commands";
import { showDialog } from "../ui";
import { titleOf } from "./labels";
import { RemedyDialog } from "./remedy-dialog";
import { useUnmutedFindings } from "./use-findings";

/** Each open finding, followed by its remedies. */
export function useFindingCommands(): PaletteCommand[] {
  const router = useRouter();
  return useUnmutedFindings().flatMap((finding) => {
    const about = `${titleOf(finding.kind)}, ${finding.subject.name}`;
    const remedies = finding.remedies
      .filter(({ type }) => type === "action")
      .map((remedy) => ({
        label: `${remedy.label} (${about})`,
        icon: Wrench,
        run: () => showDialog(<RemedyDialog finding={finding} remedy={remedy} />),
      }));
    const open = (): void => router.push(findingUrl(finding.id));
    return [{ label: `Finding #${finding.id}: ${about}`, icon: Siren, run: open }, ...remedies];
  });
}
