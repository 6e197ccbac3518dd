"""The dialect of torch_npu, the backend for Ascend devices."""

from .dialect import Dialect

NPU = Dialect(
    backend_name="NPU",
    key="PrivateUse1",
    device_guard=True,
    extra_keys=(
        "acl_op",
        "bscpp_op",
        "exposed",
        "impl_ns",
        "internal_format_opapi",
        "op_api",
        "tocpu",
        "unsupported",
        "wrap_impl",
    ),
)
