export const user = (content: string) => ({ role: "user" as const, content });

const city = { type: "string", description: "Its name", maxLength: 12 };
export const TOOLS = [
  {
    type: "function" as const,
    function: {
      name: "weather",
      description: "The weather in a city",
      parameters: { type: "object", properties: { city }, required: ["city"] },
    },
  },
  { type: "function" as const, function: { name: "clock", description: "The time" } },
];

const id = "call_from_another_server";
export const CALLED = [
  user("Is it warm?"),
  {
    role: "assistant",
    content: null,
    tool_calls: [{ id, type: "function", function: { name: "weather", arguments: '{"city":"Oslo"}' } }],
  },
  { role: "tool", tool_call_id: id, content: "It is 21 degrees." },
];
