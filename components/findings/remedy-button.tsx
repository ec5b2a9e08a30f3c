import { ArrowRight, Wrench } from "lucide-react";
import type { ReactNode } from "react";
import { url } from "../api/url";
import { ButtonLink, DialogButton } from "../ui";
import { RemedyDialog, type RemedyProps } from "./remedy-dialog";

/** Opens an action's preview, or goes to where advice is followed. Nothing, for advice with no such page. */
export function RemedyButton({ finding, remedy, main }: RemedyProps & { main?: boolean }): ReactNode {
  const variant = main ? "primary" : remedy.destructive ? "danger" : "default";
  const label = <span className="truncate">{remedy.label}</span>;
  if (remedy.type === "advice") {
    return (
      remedy.href && (
        <ButtonLink variant={variant} icon={ArrowRight} href={url(remedy.href)} className="max-w-full">
          {label}
        </ButtonLink>
      )
    );
  }
  return (
    <DialogButton
      variant={variant}
      icon={main ? Wrench : undefined}
      className="max-w-full *:[svg]:shrink-0"
      dialog={<RemedyDialog finding={finding} remedy={remedy} />}
    >
      {label}
    </DialogButton>
  );
}
