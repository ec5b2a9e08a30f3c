"use client";

import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./button";
import { toast } from "./toast";

export function CopyButton({ what, text }: { what: string; text: () => string }): ReactNode {
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text());
      toast(`Copied the ${what}`);
    } catch {
      toast("The browser refused to copy. Select the text and copy it instead.", "warn");
    }
  }
  return (
    <Button
      variant="ghost"
      size="sm"
      icon={Copy}
      aria-label={`Copy the ${what}`}
      onClick={() => void copy()}
    />
  );
}
