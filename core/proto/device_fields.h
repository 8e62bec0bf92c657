// The fields of the messages on devices in stowage/v1/problem.proto.
#pragma once

#include "core/proto/fields.h"
#include "stowage/devices.h"

namespace stowage::proto {

template <>
inline constexpr auto kNames<DeviceAttribute::Kind> = std::array{
    Name{DeviceAttribute::Kind::kString, "STRING"},
    Name{DeviceAttribute::Kind::kInt, "INT"},
    Name{DeviceAttribute::Kind::kBool, "BOOL"},
    Name{DeviceAttribute::Kind::kVersion, "VERSION"},
};

template <>
inline constexpr auto kFields<DeviceAttribute> = std::tuple{
    Field{"value", &DeviceAttribute::value},
    Field{"kind", &DeviceAttribute::kind},
};

template <>
inline constexpr auto kFields<DeviceCapacity> = std::tuple{
    Field{"value", &DeviceCapacity::value},
    Field{"default_request", &DeviceCapacity::default_request},
    Field{"valid_values", &DeviceCapacity::valid_values},
    Field{"min", &DeviceCapacity::min},
    Field{"max", &DeviceCapacity::max},
    Field{"step", &DeviceCapacity::step},
};

template <>
inline constexpr auto kFields<CounterSet> = std::tuple{
    Field{"name", &CounterSet::name},
    Field{"counters", &CounterSet::counters},
};

template <>
inline constexpr auto kFields<Device> = std::tuple{
    Field{"name", &Device::name},         Field{"attributes", &Device::attributes},
    Field{"capacity", &Device::capacity}, Field{"allow_multiple_allocations", &Device::allow_multiple_allocations},
    Field{"taints", &Device::taints},     Field{"consumes", &Device::consumes},
};

template <>
inline constexpr auto kFields<DeviceSlice> = std::tuple{
    Field{"driver", &DeviceSlice::driver},         Field{"pool", &DeviceSlice::pool},
    Field{"devices", &DeviceSlice::devices},       Field{"counter_sets", &DeviceSlice::counter_sets},
    Field{"counted_as", &DeviceSlice::counted_as},
};

template <>
inline constexpr auto kFields<DeviceRule> = std::tuple{
    Field{"slice", &DeviceRule::slice},
    Field{"requirements", &DeviceRule::requirements},
};

template <>
inline constexpr auto kFields<DeviceClass> = std::tuple{
    Field{"name", &DeviceClass::name},
    Field{"selectors", &DeviceClass::selectors},
    Field{"extended_resource", &DeviceClass::extended_resource},
};

template <>
inline constexpr auto kFields<DeviceChoice> = std::tuple{
    Field{"name", &DeviceChoice::name},
    Field{"device_class", &DeviceChoice::device_class},
    Field{"selectors", &DeviceChoice::selectors},
    Field{"count", &DeviceChoice::count},
    Field{"all", &DeviceChoice::all},
    Field{"capacity", &DeviceChoice::capacity},
    Field{"tolerations", &DeviceChoice::tolerations},
    Field{"admin_access", &DeviceChoice::admin_access},
};

template <>
inline constexpr auto kFields<DeviceRequest> = std::tuple{
    Field{"name", &DeviceRequest::name},
    Field{"choices", &DeviceRequest::choices},
};

template <>
inline constexpr auto kFields<DeviceConstraint> = std::tuple{
    Field{"attribute", &DeviceConstraint::attribute},
    Field{"requests", &DeviceConstraint::requests},
    Field{"distinct", &DeviceConstraint::distinct},
};

template <>
inline constexpr auto kFields<DeviceClaim> = std::tuple{
    Field{"name", &DeviceClaim::name},
    Field{"requests", &DeviceClaim::requests},
    Field{"constraints", &DeviceClaim::constraints},
};

template <>
inline constexpr auto kFields<AllocatedDevice> = std::tuple{
    Field{"driver", &AllocatedDevice::driver},
    Field{"pool", &AllocatedDevice::pool},
    Field{"device", &AllocatedDevice::device},
    Field{"consumed", &AllocatedDevice::consumed},
};

template <>
inline constexpr auto kFields<DeviceAllocation> = std::tuple{
    Field{"claim", &DeviceAllocation::claim},
    Field{"pod", &DeviceAllocation::pod},
    Field{"devices", &DeviceAllocation::devices},
};

}  // namespace stowage::proto
