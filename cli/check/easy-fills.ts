/** Any model that can fill in gets these right. Only the code below the cursor tells the first two apart. */
export const EASY_FILLS = [
  { above: "import os\n", line: "import ", below: "\n\nprint(json.dumps({}))\n", answer: "json" },
  { above: "import os\n", line: "import ", below: "\n\nprint(random.randint(1, 6))\n", answer: "random" },
  { above: "def mean(values):\n", line: "    return sum(values) / ", below: "\n", answer: "len(values)" },
  {
    above: "class Point:\n    def __init__(self, x, y):\n        self.x = x\n",
    line: "        self.",
    below: "\n\n    def norm(self):\n        pass\n",
    answer: "y = y",
  },
];
