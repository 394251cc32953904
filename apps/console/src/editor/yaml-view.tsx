import { yaml } from '@codemirror/lang-yaml';
import { linter, lintGutter, setDiagnostics, type Diagnostic } from '@codemirror/lint';
import { useComputedColorScheme } from '@mantine/core';
import CodeMirror, { EditorView } from '@uiw/react-codemirror';
import type { Problem } from '@weir/policy';
import { useEffect, useState, type ReactNode } from 'react';
import type { CheckedDraft } from './draft/draft';
import classes from './editor.module.css';

const extensions = [
  yaml(),
  linter(null),
  lintGutter(),
  EditorView.lineWrapping,
  EditorView.contentAttributes.of({ 'aria-label': 'Quota document as YAML', tabindex: '0' }),
];
const basicSetup = {
  autocompletion: false,
  drawSelection: false,
  foldGutter: false,
  highlightActiveLine: false,
};

function rangeOf(
  { state: { doc } }: EditorView,
  { line = 1, column = 1 }: Problem,
): { from: number; to: number } {
  const { from, to } = doc.line(Math.min(line, doc.lines));
  return { from: Math.min(from + column - 1, to), to };
}

interface YamlViewProps {
  text: string;
  checked: CheckedDraft;
  /** The problem to put the cursor on. */
  focusTarget: Problem | undefined;
  onChange: (text: string) => void;
}

export default function YamlView({ text, checked, focusTarget, onChange }: YamlViewProps): ReactNode {
  const [view, setView] = useState<EditorView>();
  const { problems, warnings } = checked;

  useEffect(() => {
    if (!view) return;
    const mark = (list: Problem[], severity: Diagnostic['severity']): Diagnostic[] =>
      list.map((problem) => ({ ...rangeOf(view, problem), severity, message: problem.message }));
    view.dispatch(setDiagnostics(view.state, [...mark(problems, 'error'), ...mark(warnings, 'warning')]));
  }, [view, problems, warnings]);

  useEffect(() => {
    if (!view || !focusTarget) return;
    view.dispatch({ selection: { anchor: rangeOf(view, focusTarget).from }, scrollIntoView: true });
    view.focus();
  }, [view, focusTarget]);

  return (
    <CodeMirror
      className={classes.yaml}
      value={text}
      theme={useComputedColorScheme()}
      minHeight="24rem"
      maxHeight="75vh"
      // Tab has to leave the editor, or a keyboard would be trapped in it.
      indentWithTab={false}
      basicSetup={basicSetup}
      extensions={extensions}
      onChange={onChange}
      onCreateEditor={setView}
    />
  );
}
