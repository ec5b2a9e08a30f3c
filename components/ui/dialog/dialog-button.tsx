"use client";

import type { ReactNode } from "react";
import { Button, type ButtonProps } from "../button";
import { showDialog } from "./dialog";

/** A button that opens a dialog. */
export function DialogButton({ dialog, ...button }: ButtonProps & { dialog: ReactNode }): ReactNode {
  return <Button {...button} onClick={() => showDialog(dialog)} />;
}
