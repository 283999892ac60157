; Installs for one user, with no administrator. Reviews live in another folder, which neither
; installing nor uninstalling touches. packaging/build gives NAME, VERSION and CPU.

Target ${CPU}-unicode
SetCompressor /SOLID lzma
SetCompressorDictSize 32 ; MB: enough to see that the two programs are nearly the same.
RequestExecutionLevel user
ManifestDPIAware true

!include LogicLib.nsh
!include MUI2.nsh

!define TITLE "Veri Desktop"
!define PROGRAM "$INSTDIR\${TITLE}.exe"
!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\${NAME}"
!define PACK_TYPE "VeriDesktop.Pack"
!define EXIT_STILL_RUNNING 3

Name "${TITLE}"
BrandingText "${TITLE} ${VERSION}"
OutFile "..\..\dist\${NAME}-${VERSION}-windows-setup.exe"
InstallDir "$LOCALAPPDATA\Programs\${TITLE}"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation

!define MUI_ICON "..\..\build\work\windows\${NAME}\icon.ico"
!define MUI_UNICON "${MUI_ICON}"
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_TITLE "${TITLE} is ready"
!define MUI_FINISHPAGE_TEXT "It is in the Start menu. If someone sent you a review pack, double-click that file."
!define MUI_FINISHPAGE_RUN "${PROGRAM}"
!insertmacro MUI_PAGE_FINISH
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program. Your reviews stay on this computer."
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows does not let a running program be opened for writing.
!macro WaitUntilClosed FILE
  ${DoWhile} ${FileExists} "${FILE}"
    ClearErrors
    FileOpen $0 "${FILE}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "${TITLE} is open. Close it, then choose Retry. Your work is saved." /SD IDCANCEL IDRETRY`
      SetErrorLevel ${EXIT_STILL_RUNNING}
      Quit
    ${EndIf}
  ${Loop}
!macroend

; Only our own files go, so a folder that was shared with other things keeps them.
!macro RemoveProgram
  !insertmacro WaitUntilClosed "${PROGRAM}"
  !insertmacro WaitUntilClosed "$INSTDIR\${NAME}.exe"
  ${If} ${FileExists} "$INSTDIR\_internal\veri_desktop\*.*"
    RMDir /r "$INSTDIR\_internal"
  ${EndIf}
  Delete "${PROGRAM}"
  Delete "$INSTDIR\${NAME}.exe"
!macroend

!macro AnnounceFileTypes
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Section
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "..\..\build\windows\${NAME}\*"
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  SetOutPath "$DOCUMENTS" ; The shortcut starts here, and so do the file dialogs.
  CreateShortcut "$SMPROGRAMS\${TITLE}.lnk" "${PROGRAM}"

  WriteRegStr HKCU "Software\Classes\.veripack" "" "${PACK_TYPE}"
  WriteRegStr HKCU "Software\Classes\${PACK_TYPE}" "" "Review pack"
  WriteRegStr HKCU "Software\Classes\${PACK_TYPE}\DefaultIcon" "" "${PROGRAM},0"
  WriteRegStr HKCU "Software\Classes\${PACK_TYPE}\shell\open\command" "" '"${PROGRAM}" "%1"'
  !insertmacro AnnounceFileTypes

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "${TITLE}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "${PROGRAM}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\${TITLE}.lnk"

  ReadRegStr $0 HKCU "Software\Classes\.veripack" ""
  ${If} $0 == "${PACK_TYPE}"
    DeleteRegKey HKCU "Software\Classes\.veripack"
  ${EndIf}
  DeleteRegKey HKCU "Software\Classes\${PACK_TYPE}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  !insertmacro AnnounceFileTypes
SectionEnd
