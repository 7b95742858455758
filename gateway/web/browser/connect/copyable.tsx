import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { GATEWAY_URL } from "../gateway.ts";
import { addressOf } from "./address.ts";

/** Text with a button that copies it. The address and the place for a key stand out. */
export function Copyable({ text, name }: { text: string; name: string }): VNode {
  const code = useRef<HTMLElement>(null);
  const [label, setLabel] = useState("Copy");
  const address = addressOf(GATEWAY_URL);
  function copy(): void {
    if (code.current) getSelection()?.selectAllChildren(code.current);
    // `navigator.clipboard` is missing from pages on plain HTTP, as a team's gateway often is.
    setLabel(document.execCommand("copy") ? "Copied" : "Selected");
  }
  return (
    <div class="copyable">
      <pre>
        <code ref={code}>
          {text
            .split(address)
            .flatMap((between, index) => [
              index > 0 && <mark>{address}</mark>,
              ...between.split(/\b(KEY)\b/).map((piece) => (piece === "KEY" ? <var>KEY</var> : piece)),
            ])}
        </code>
      </pre>
      <button type="button" aria-label={`${label} ${name}`} onClick={copy} onBlur={() => setLabel("Copy")}>
        {label}
      </button>
    </div>
  );
}
