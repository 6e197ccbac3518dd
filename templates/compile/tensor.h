// All that a lean Register file needs of torch. It stops short of IValue and the dispatcher: g++ instantiates the
// templates that a precompiled header uses again in every file, and those two would treble the time that this takes.
#include <ATen/Dispatch.h>
#include <ATen/EmptyTensor.h>
#include <ATen/Tensor.h>
#include <ATen/TensorIterator.h>
#include <ATen/TensorMeta.h>
#include <ATen/core/Reduction.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/GradMode.h>
