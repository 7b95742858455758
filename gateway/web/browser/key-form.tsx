import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

export function KeyForm({ refused, onKey }: { refused: boolean; onKey: (key: string) => void }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.select(), [refused]);
  const submit = (event: Event) => {
    event.preventDefault();
    onKey(input.current?.value.trim() ?? "");
  };
  return (
    <form class="card key-form" onSubmit={submit}>
      <h1>This gateway needs a key</h1>
      <p>
        Whoever runs it can make you one with <code>midfill keys add NAME</code>. Only this tab keeps it.
      </p>
      <label for="key">Key</label>
      <div class="field">
        <input
          id="key"
          ref={input}
          type="password"
          required
          pattern="\s*[ -~]+\s*"
          title="A key has only ASCII characters"
          autocomplete="off"
          aria-invalid={refused}
          aria-describedby="key-problem"
        />
        <button class="primary" type="submit">
          Continue
        </button>
      </div>
      <p id="key-problem" role="alert">
        {refused && "That key is not valid."}
      </p>
    </form>
  );
}
