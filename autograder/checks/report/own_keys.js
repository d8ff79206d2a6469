// Plain keys work the control. JupyterLab gets only those that save, run the cell or leave it.
const { key, ctrlKey, metaKey, altKey, shiftKey } = event;
if (!(ctrlKey || metaKey || altKey || shiftKey && key == 'Enter' || key == 'Escape')) event.stopPropagation();
