# Files that are given to the wrong option, or are in another project's dialect.

- name: backend-file-as-ops
  kind: ops
  input: |
    backend: XLA
    cpp_namespace: x
    supported:
    - abs
  expect: refuse
  at: '1:1'
  message: this file looks like a backend's file, not a library of custom operators
  fix: give it to --backend

- name: names-without-schemas
  kind: ops
  input: |
    - func: abs
    - func: abs.out
      dispatch: {PrivateUse1: Abs}
  expect: refuse
  at: '1:1'
  message: this file looks like torch_musa's dialect ('func:' with a name and no schema), not a library of custom operators
  fix: give each 'func:' its whole schema, or list the names under 'supported:' in a file for --backend

- name: executorch-entry
  kind: ops
  input: |
    - op: abs.out
      kernels:
        - arg_meta: null
          kernel_name: abs
  expect: refuse
  at: '2:3'
  message: this file looks like ExecuTorch's dialect ('op:' and 'kernels:'), not a library of custom operators
  fix: "opforge does not read it: use ExecuTorch's own generator"

- name: web-page
  kind: ops
  input: |-
    <!DOCTYPE html>
    <html lang: en>
  expect: refuse
  at: '1:1'
  message: this file looks like a web page, not a library of custom operators
  fix: download the raw file

- name: ops-file-as-backend
  kind: backend
  input: |
    - func: toy::scale(Tensor self, float by) -> Tensor
      dispatch:
        CDUA: scale_cuda
  expect: refuse
  at: '1:1'
  message: this file looks like a library of custom operators, not a backend's file
  fix: give it to --ops

- name: cpp-file-as-backend
  kind: backend
  input: |
    #include <torch/library.h>
    int main() {}
  expect: refuse
  at: '1:1'
  message: this file looks like C++ source, not a backend's file
  fix: give it to --impl or --sources

- name: backend-file-as-aten
  kind: aten
  input: |
    backend: XLA
    cpp_namespace: x
  expect: refuse
  at: '1:1'
  message: this file looks like a backend's file, not ATen's list of operators
  fix: give it to --backend

- name: musa-as-ops
  kind: ops
  data_file: torch_musa/musa_functions.yaml
  expect: refuse
  at: '10:1'
  message: this file looks like torch_musa's dialect ('func:' with a name and no schema), not a library of custom operators
  fix: give each 'func:' its whole schema, or list the names under 'supported:' in a file for --backend

- name: musa-as-backend
  kind: backend
  data_file: torch_musa/musa_functions.yaml
  expect: refuse
  at: '10:1'
  message: this file looks like torch_musa's dialect ('func:' with a name and no schema), not a backend's file
  fix: give each 'func:' its whole schema, or list the names under 'supported:' in a file for --backend

- name: mlu-as-ops
  kind: ops
  data_file: torch_mlu/mlu_functions.yaml
  expect: refuse
  at: '40:1'
  message: this file looks like torch_mlu's dialect (operators under 'aten:'), not a library of custom operators
  fix: "opforge does not read it: list the operators under 'supported:' in a file for --backend"

- name: mlu-as-backend
  kind: backend
  data_file: torch_mlu/mlu_functions.yaml
  expect: refuse
  at: '40:1'
  message: this file looks like torch_mlu's dialect (operators under 'aten:'), not a backend's file
  fix: "opforge does not read it: list the operators under 'supported:' in a file for --backend"

- name: executorch-portable-as-ops
  kind: ops
  data_file: executorch/kernels_portable_functions.yaml
  expect: refuse
  at: '21:3'
  message: this file looks like ExecuTorch's dialect ('op:' and 'kernels:'), not a library of custom operators
  fix: "opforge does not read it: use ExecuTorch's own generator"

- name: executorch-portable-as-backend
  kind: backend
  data_file: executorch/kernels_portable_functions.yaml
  expect: refuse
  at: '21:3'
  message: this file looks like ExecuTorch's dialect ('op:' and 'kernels:'), not a backend's file
  fix: "opforge does not read it: use ExecuTorch's own generator"

- name: executorch-quantized-as-ops
  kind: ops
  data_file: executorch/kernels_quantized_quantized.yaml
  expect: refuse
  at: '3:3'
  message: this file looks like ExecuTorch's dialect ('op:' and 'kernels:'), not a library of custom operators
  fix: "opforge does not read it: use ExecuTorch's own generator"

- name: executorch-quantized-as-backend
  kind: backend
  data_file: executorch/kernels_quantized_quantized.yaml
  expect: refuse
  at: '3:3'
  message: this file looks like ExecuTorch's dialect ('op:' and 'kernels:'), not a backend's file
  fix: "opforge does not read it: use ExecuTorch's own generator"

- name: op-plugin-as-ops
  kind: ops
  data_file: ascend-op-plugin/op_plugin_functions.yaml
  expect: refuse
  at: '2:1'
  message: this file looks like Ascend op-plugin's file of operators, not a library of custom operators
  fix: give it to a second --backend

- name: op-plugin-as-backend
  kind: backend
  data_file: ascend-op-plugin/op_plugin_functions.yaml
  expect: refuse
  at: '1:1'
  message: "this file adds to the backend 'NPU', and no other file says 'backend: NPU'"
  fix: give that file to --backend too
