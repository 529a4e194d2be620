// What nvcc predefines on Windows. Nothing here is MSVC's own.

#define __NVCC__ 1
#define _WIN32 1

// Under _WIN32, headers name calling conventions that NVRTC rejects and that 64-bit code ignores.
#define __cdecl
#define __fastcall
#define __stdcall
